package guard

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/taskstore"
)

// commandWait is how long a file tool waits for a command that was started along with it.
const commandWait = 2 * time.Second

// decideFileTool judges a call that the client carries out itself, outside the sandbox. No command runs from before
// its paths are judged until it is over, since a command could swap one for a symlink.
func (h Hook) decideFileTool(e event, task *taskstore.Task, config confine.Config) (*verdict, error) {
	spec, err := config.Spec(h.Dirs, task)
	if err != nil {
		return nil, err
	}

	release, err := task.ExcludeCommands(commandWait)
	if err != nil {
		return nil, errors.New("file tools wait while one of the task's commands is running: " +
			"use the shell, or stop that command")
	}
	defer release()

	judge := pathJudge{worktree: task.Worktree, spec: spec, dir: e.Dir}
	if err := judge.checkCall(e); err != nil {
		return nil, err
	}
	if err := errors.Join(openFileCall(e, task), task.NoteFileTool()); err != nil {
		return nil, err
	}
	return includeIgnoredFiles(e), nil
}

// openFileCall holds off commands until the transcript shows that the call is over. A client that keeps no
// transcript has no user to wait for.
func openFileCall(e event, task *taskstore.Task) error {
	size, found := fileSize(e.Transcript)
	if !found {
		return nil
	}
	call := confine.FileCall{Transcript: e.Transcript, Offset: size}

	switch e.client {
	case Claude:
		call.Ends = []string{`"tool_use_id":"` + e.CallID + `"`}
		if e.Subagent != "" {
			folder := strings.TrimSuffix(e.Transcript, ".jsonl")
			call.Transcript = filepath.Join(folder, "subagents", "agent-"+e.Subagent+".jsonl")
			call.Offset = 0
		}
	case Codex:
		// A call inside one of its scripts has no line of its own, and is over with the turn at the latest.
		call.Ends = []string{`"call_id":"` + e.CallID + `","output"`, `"type":"task_complete"`, `"type":"turn_aborted"`}
	case Gemini:
		// It writes down the calls of one step, with all that their subagents did, once they have all ended.
		call.Ends = []string{`"toolCalls":`}
	}
	return confine.FileCallsOf(task).Open(fileCallGroup(e), call)
}

// fileCallGroup names the calls that one event closes: in Claude Code and Codex those of one agent, and in Gemini
// CLI, which does not say which agent calls, those of one tool on one path.
func fileCallGroup(e event) string {
	if e.client == Gemini {
		return e.Tool + " " + e.input.text(e.tool().path)
	}
	return e.Conversation + " " + e.Subagent
}

// closeEarlierFileCalls is for a shell call. In Claude Code and Codex, one agent comes to a command that can write
// only when its own file tools have ended.
func closeEarlierFileCalls(e event, task *taskstore.Task) {
	if e.client != Gemini {
		confine.FileCallsOf(task).CloseGroup(fileCallGroup(e))
	}
}

// afterGeminiTool closes a call before the end of its step, so that a command of the same step can run.
func (h Hook) afterGeminiTool(e event) error {
	c, err := h.conversations().Get(e.Conversation)
	if err != nil {
		return err
	}
	task, err := h.conversations().Held(c)
	if task != nil {
		confine.FileCallsOf(task).CloseOne(fileCallGroup(e))
	}
	return err
}

// includeIgnoredFiles keeps Gemini CLI from finding nothing in a worktree, which the project's git ignores.
func includeIgnoredFiles(e event) *verdict {
	if e.client != Gemini {
		return nil
	}
	switch e.Tool {
	case "glob":
		e.input["respect_git_ignore"] = json.RawMessage("false")
	case "grep_search":
		e.input["no_ignore"] = json.RawMessage("true")
	case "list_directory":
		e.input["file_filtering_options"] = json.RawMessage(`{"respect_git_ignore":false}`)
	default:
		return nil
	}
	return e.rewritten()
}
