package guard

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/agent/confine"
)

// decide judges a call in a guarded conversation.
func (h Hook) decide(e event, c *Conversation) (*verdict, error) {
	task, err := h.conversations().Held(c)
	if err != nil {
		return nil, err
	}
	if task != nil {
		task.Touch()
	}
	if name := e.client.wireTool(e.Tool); name != "" {
		return h.decideWireTool(e, name, c)
	}

	config, err := confine.ReadConfig(h.Dirs)
	if err != nil {
		return nil, err
	}

	switch kind := e.tool().kind; {
	case kind == harmless:
		return nil, nil
	case kind == subagent:
		return nil, checkSubagent(e, config)
	case kind == unknown, kind == skill:
		return nil, h.checkOtherTool(e, config)
	case readsOwnOutput(e, c):
		return nil, nil
	case task == nil && readsTickFile(e):
		return showTickFile(e), nil
	case task == nil:
		return nil, c.errNoTask()
	case kind == shell:
		return h.confineCommand(e, task)
	}
	return h.decideFileTool(e, task, config)
}

// decideAlone also approves what it lets pass. A runner gives Claude Code no rule that allows anything, so it can
// change nothing without the hook. A rule would not do anyway: it matches no command that Claude Code finds odd, such
// as one that writes a comment to a file.
func (h Hook) decideAlone(e event, c *Conversation) (*verdict, error) {
	answer, err := h.decide(e, c)
	if err != nil {
		return nil, err
	}
	if answer == nil {
		answer = &verdict{Event: e.Name}
	}
	answer.Decision = cmp.Or(answer.Decision, "allow")
	return answer, nil
}

// checkSubagent refuses a name, since in Claude Code that can make it a teammate with a conversation of its own.
func checkSubagent(e event, config confine.Config) error {
	staysHere := e.input.text("isolation") == "" && e.input.text("name") == ""
	if staysHere || config.AllowsTool(e.Tool) {
		return nil
	}
	return errors.New("a subagent must stay in this conversation to be guarded: start it without name and isolation")
}

func (h Hook) checkOtherTool(e event, config confine.Config) error {
	// A skill's arguments can include a file by @name.
	plainTick := loadsTick(e) && !strings.ContainsAny(e.input.text("args"), "@`")
	if plainTick || config.AllowsTool(e.Tool) {
		return nil
	}
	return fmt.Errorf("this use of %s could act outside a task's worktree, and this conversation is open to "+
		"strangers' words. The owner can list the tool under allow_tools in %s", e.Tool, confine.ConfigPath(h.Dirs))
}
