package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

// errNoTask names the session, since a project can have other guarded conversations.
func (c *Conversation) errNoTask() error {
	return fmt.Errorf("this conversation has seen a stranger's task and holds none now, so it has no worktree for shell and file tools. "+
		"The next claim gives it one. To use it for anything else, the owner clears the conversation or runs `%s` in a terminal",
		Quote("agentgram", "guard", "off", c.Session))
}

// decide judges one of the client's own tools in a guarded conversation. The task may be nil.
func (g Guard) decide(e event, c *Conversation, task *taskstore.Task) (*verdict, error) {
	config, err := g.config()
	if err != nil {
		return nil, err
	}
	tool, input := e.client.tool(e.Tool), e.arguments()
	switch tool.kind {
	case harmless:
		return nil, nil
	case subagent:
		// In Claude Code a name can make it a teammate, which is a session of its own.
		if config.allowsTool(e.Tool) || input.text("isolation")+input.text("name") == "" {
			return nil, nil
		}
		return nil, errors.New("a subagent must stay in this conversation to be guarded: start it without name and isolation")
	case unknown, skill:
		if config.allowsTool(e.Tool) || (tool.kind == skill && isTick(input.text(tool.path), input.text("args"))) {
			return nil, nil
		}
		return nil, fmt.Errorf("this conversation has seen a stranger's task, and this use of %s could act outside its worktree. "+
			"The owner can list the tool under allow_tools in %s", e.Tool, g.ConfigPath())
	}
	if task == nil {
		return nil, c.errNoTask()
	}
	if tool.kind == shell {
		return g.confineCommand(e, task)
	}
	reach, err := g.reach(task, config)
	if err != nil {
		return nil, err
	}
	return nil, fileCall{task: task, reach: reach, dir: e.Dir}.judge(tool, input)
}

// isTick passes our own skill. Loading another can run its commands, and a skill's arguments can
// include a file by @name.
func isTick(name, args string) bool {
	return (name == "agentgram:tick" || name == "agentgram-tick") && !strings.ContainsAny(args, "@`")
}

// ExecWords are how every confined command starts, for a client's permission rules. Codex's rules
// do not match a command whose first word is quoted.
func ExecWords(program string) []string {
	if Quote(program) != program && !strings.Contains(program, "=") {
		return []string{"/usr/bin/env", program, "guard", "exec"}
	}
	return []string{program, "guard", "exec"}
}

func (g Guard) confineCommand(e event, task *taskstore.Task) (*verdict, error) {
	input := e.arguments()
	command := input.text("command")
	if command == "" || strings.ContainsRune(command, 0) {
		return nil, errors.New("the call has no command that can be confined")
	}
	// Monitor can also open a WebSocket by itself.
	if _, ok := input["ws"]; ok {
		return nil, errors.New("a task has no network")
	}
	if err := sandbox.Installed(); err != nil {
		return nil, err
	}
	confined := Quote(append(ExecWords(g.Self), task.Worktree, "--", "bash", "-c", command)...)
	return e.rewrite(input.set("command", confined)), nil
}

// Quote joins words into a line for a POSIX shell. Codex lets the model choose PowerShell instead,
// where curly quotes also end a string, so those are treated like straight ones.
func Quote(words ...string) string {
	quotes := strings.NewReplacer("'", `'"'"'`, "‘", `'"‘"'`, "’", `'"’"'`, "‚", `'"‚"'`, "‛", `'"‛"'`)
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || slices.ContainsFunc([]byte(word), func(c byte) bool { return !plain(c) }) {
			quoted[i] = "'" + quotes.Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// plain characters mean only themselves, to a shell and to a client's handling of paths.
func plain(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("/._-+", c) >= 0
}
