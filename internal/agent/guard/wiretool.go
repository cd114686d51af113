package guard

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// decideWireTool judges a call of the wire's tool with this name. c is nil in an unguarded conversation.
func (h Hook) decideWireTool(e event, name string, c *Conversation) (*verdict, error) {
	if c != nil && isClosed(name) {
		return nil, fmt.Errorf("%s is closed to a guarded conversation; the owner can call it from another", name)
	}
	if c == nil && name == "claim" {
		if err := h.checkNoOpenShell(e); err != nil {
			return nil, err
		}
	}

	if publishes(name, e.input) && Unattended(h.Dirs, e.client) {
		return h.decideUnasked(e, name, c)
	}
	if needsTicket(name, c != nil) {
		return h.issueTicket(e)
	}
	return nil, nil
}

// isClosed tells whether a stranger's words must never lead to a tool. With plan they could set the owner's other
// agents to work, and with accept have that work land.
func isClosed(tool string) bool {
	return slices.Contains([]string{"join", "leave", "retract", "accept", "plan"}, tool)
}

// needsTicket tells whether the MCP server has to know which conversation calls a tool. What a guarded one may post
// or confirm depends on posts that only the server can look up.
func needsTicket(tool string, isGuarded bool) bool {
	switch tool {
	case "claim", "report", "release":
		return true
	case "post", "confirm":
		return isGuarded
	}
	return false
}

// decideUnasked judges a call that publishes, and that the client would run without asking.
func (h Hook) decideUnasked(e event, name string, c *Conversation) (*verdict, error) {
	if h.guardedThroughout(e, c) {
		return h.issueTicket(e)
	}

	reason := name + " publishes, and runs unasked only in a conversation that was guarded from its first call, " +
		"as a tick is"
	if e.client != Claude {
		return nil, fmt.Errorf("%s. Start a new conversation with the tick skill, or have the owner run "+
			"`agentgram call %s`", reason, name)
	}

	answer, err := h.issueTicket(e)
	return answer.ask("Agentgram's " + reason + "."), err
}

// guardedThroughout tells whether a conversation can know nothing of the owner's but its prompt and its worktrees.
func (h Hook) guardedThroughout(e event, c *Conversation) bool {
	if c == nil {
		return false
	}
	_, hasActed := h.unguarded().find(e.Conversation)
	_, parentHasActed := h.unguarded().find(c.ID) // It is the same conversation, unless this one is a fork.
	return !hasActed && !parentHasActed
}

// issueTicket leaves Codex's call as it is: a rewrite there would also approve it. Codex tells the server the
// call's id, which serves as the code.
func (h Hook) issueTicket(e event) (*verdict, error) {
	tickets := Tickets{h.Dirs}
	ticket := Ticket{Conversation: e.Conversation, Client: e.client}
	if e.client == Codex {
		return nil, tickets.issue(e.CallID, ticket)
	}

	code := rand.Text()
	e.input.setText(TicketArgument, code)
	return e.rewritten(), tickets.issue(code, ticket)
}

// checkNoOpenShell refuses to guard a Codex conversation that may have a shell open, since no hook sees what is
// typed into one. Only a command with a terminal takes input, and a subagent keeps a transcript of its own.
func (h Hook) checkNoOpenShell(e event) error {
	offset, hasActed := h.unguarded().find(e.Conversation)
	if e.client != Codex || !hasActed {
		return nil
	}

	opening := regexp.MustCompile(`\btty\\*["']?\s*:\s*true|"type":"function_call",[^{]*"name":"spawn_agent"`)
	if e.Subagent != "" || opening.Match(e.transcriptFrom(offset)) {
		return errors.New("this conversation has started a terminal or a subagent, so a shell may be open that the " +
			"guard cannot see into. Use a new conversation, or quit Codex and resume this one")
	}
	return nil
}
