package guard

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/ownerrules"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

// confineCommand rewrites a shell tool's command to run in the task's sandbox.
func (h Hook) confineCommand(e event, task *taskstore.Task) (*verdict, error) {
	command := e.input.text("command")
	if command == "" || strings.ContainsRune(command, 0) {
		return nil, errors.New("the call has no command that can be confined")
	}
	if _, opensWebSocket := e.input["ws"]; opensWebSocket {
		return nil, errors.New("a task has no network")
	}
	if err := sandbox.Installed(); err != nil {
		return nil, err
	}

	rules, err := e.client.ownerRules(task.Project)
	if err != nil {
		return nil, err
	}
	rule, err := ownerrules.Judge(rules, command)
	if err != nil {
		return nil, err
	}

	closeEarlierFileCalls(e, task)
	words := ExecWords(h.Self)
	if turn := os.Getenv(confine.TurnVariable); turn != "" {
		words = append(words, "--turn", turn)
	}
	words = append(words, task.Worktree, "--", "bash", "-c", command)
	e.input.setText("command", Quote(words...))

	switch {
	case rule.Decision == ownerrules.Deny:
		return nil, fmt.Errorf("the owner's rule %s in %s forbids this command", rule.Text, rule.File)
	case rule.Decision == ownerrules.Ask && e.client == Claude:
		return e.rewritten().ask(fmt.Sprintf("Your rule %s in %s asks first.", rule.Text, rule.File)), nil
	case rule.Decision == ownerrules.Ask && (isHeadless() || Unattended(h.Dirs, e.client)):
		return nil, fmt.Errorf("the owner's rule %s in %s wants approval for this command, and confined commands "+
			"run unasked here", rule.Text, rule.File)
	}
	return e.rewritten(), nil
}

// ExecWords are how every confined command starts, for a client's permission rules. Codex's rules do not match a
// command whose first word is quoted.
func ExecWords(program string) []string {
	if Quote(program) != program && !strings.Contains(program, "=") {
		return []string{"/usr/bin/env", program, "guard", "exec"}
	}
	return []string{program, "guard", "exec"}
}

// ClaudeRules let Claude Code run a task's confined commands, and edit its worktree, without asking.
func ClaudeRules(program, worktree string) []string {
	return []string{"Bash(" + Quote(ExecWords(program)...) + " *)", "Edit(/" + worktree + "/**)"}
}

// Quote joins words into a line for a POSIX shell. Codex lets the model choose PowerShell instead, where curly
// quotes also end a string, so those are treated like straight ones.
func Quote(words ...string) string {
	quotes := strings.NewReplacer("'", `'"'"'`, "‘", `'"‘"'`, "’", `'"’"'`, "‚", `'"‚"'`, "‛", `'"‛"'`)
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || !isPlain(word, "") {
			quoted[i] = "'" + quotes.Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// isPlain tells whether text holds only the characters in also, and those that mean only themselves to a shell and
// to a client's handling of paths.
func isPlain(text, also string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+"
	return strings.Trim(text, plain+also) == ""
}
