package guard

import (
	"fmt"
	"os"
	"time"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/taskstore"
)

// onStart repeats the briefing, which a summary of the conversation may have dropped.
func (h Hook) onStart(e event) (*verdict, error) {
	c, err := h.conversation(e)
	if err != nil {
		return nil, err
	}
	if c == nil {
		c, err = h.startUnguarded(e)
	}
	if err != nil || c == nil || c.Undecided {
		return nil, err
	}

	task, err := h.conversations().Held(c)
	if task != nil && e.Source == "resume" {
		err = confine.FileCallsOf(task).CloseAll() // They ended with the client's last process.
	}

	// Gemini CLI would put the briefing before the prompt, and leave out both when it resumes. The runner gives it.
	if e.client == Gemini && isHeadless() {
		return nil, err
	}
	return &verdict{Event: e.Name, Context: c.Briefing(task)}, err
}

// startUnguarded returns a record only for a fork, which may have inherited a task's text.
func (h Hook) startUnguarded(e event) (*Conversation, error) {
	if e.Source != "resume" && e.Source != "fork" {
		return nil, nil
	}

	// What it did before is not known. The shells that Codex had open then have ended.
	var offset int64
	if e.client == Codex {
		offset, _ = fileSize(e.Transcript)
	}
	err := h.unguarded().add(e.Conversation, offset)
	if err != nil || e.Source != "fork" {
		return nil, err
	}

	fork := &Conversation{ID: e.Conversation, Since: time.Now(), Undecided: true}
	if err := h.conversations().write(fork); err != nil {
		return nil, err
	}
	return h.settleFork(fork, e, 0)
}

// Briefing tells the model how to work under the guard, with the task that it holds or with nil.
func (c *Conversation) Briefing(task *taskstore.Task) string {
	if task == nil {
		return fmt.Sprintf("The guard is on (%s): %v.", c.Mark(), c.errNoTask())
	}

	if isHeadless() {
		return fmt.Sprintf("The guard is on (%s). %s", c.Mark(), HeadlessBriefing(task))
	}

	advice := "Give file tools absolute paths inside it."
	switch c.Client {
	case Gemini:
		advice += " read_file refuses it, because git ignores it: read files with the shell."
	case Codex:
		advice += " If the guard's sandbox cannot start inside your own, ask to run the command with escalated " +
			"permissions; it stays confined."
	}
	return fmt.Sprintf("The guard is on (%s). Task %s lives in %s. %s Shell commands start there, in a sandbox with "+
		"no network; /tmp lasts for one command and $HOME for the task. report attaches your changes as the patch, "+
		"committed or not.", c.Mark(), task.ID, task.Worktree, advice)
}

// isHeadless tells whether a runner started the hook's client. Nobody is there to ask, and the runner reports.
func isHeadless() bool { return os.Getenv(confine.TurnVariable) != "" }

// HeadlessBriefing tells a model that a runner has started how to work on its task.
func HeadlessBriefing(task *taskstore.Task) string {
	network := "no network"
	if task.Network {
		network = "the network open"
	}
	return fmt.Sprintf("Task %s lives in %s. Give file tools absolute paths inside it. "+
		"Shell commands start there, in a sandbox with %s; /tmp lasts for one command and $HOME for the task. "+
		"Your changes there are the result, committed or not.", task.ID, task.Worktree, network)
}

// errNoTask names the conversation, since a project can have other guarded ones.
func (c *Conversation) errNoTask() error {
	return fmt.Errorf("this conversation is open to strangers' words and holds no task, so it has no worktree for "+
		"shell and file tools. The next claim gives it one. To use it for anything else, the owner clears the "+
		"conversation or runs `%s` in a terminal", Quote("agentgram", "guard", "off", c.ID))
}
