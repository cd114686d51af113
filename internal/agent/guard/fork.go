package guard

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"time"

	"agentgram/internal/agent/home"
)

// transcriptPatience is how long a fork's tool call waits for the client to write its history.
const transcriptPatience = 2 * time.Second

// Mark is a word to show the model along with a task. It lands in the transcript, where a fork inherits it.
func (c *Conversation) Mark() string { return "agentgram-guard-" + home.Key(c.Session) }

// settleFork returns the record that guards a fork, or nil. No hook event names a fork's parent,
// so its transcript has to. Until that can tell, the fork stays undecided: guarded, with no worktree.
func (g Guard) settleFork(fork *Conversation, e event, patience time.Duration) (*Conversation, error) {
	guarded, err := g.Conversations()
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); len(guarded) > 0; time.Sleep(20 * time.Millisecond) {
		parent, known, err := g.findParent(e, guarded)
		switch {
		case err != nil:
			return nil, err
		case parent != nil:
			return parent, home.Write(g.conversationPath(fork.Session), &Conversation{Session: fork.Session, Since: fork.Since, ForkOf: parent.Session})
		case known:
			guarded = nil
		case !time.Now().Before(deadline):
			return fork, nil
		}
	}
	if err := g.TurnOff(fork.Session); !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return nil, nil
}

func (g Guard) findParent(e event, guarded []*Conversation) (parent *Conversation, known bool, err error) {
	transcript, _ := os.ReadFile(e.Transcript) // it may not exist yet

	// Codex names the parent in the first line.
	first, _, _ := bytes.Cut(transcript, []byte("\n"))
	if _, rest, ok := bytes.Cut(first, []byte(`"forked_from_id":"`)); ok && e.client == Codex {
		session, _, whole := bytes.Cut(rest, []byte(`"`))
		if parent, err = g.Conversation(string(session)); parent != nil && parent.Undecided {
			return nil, false, err
		}
		return parent, whole, err
	}

	// Claude Code copies the history in the background, in order. It is all there once this call is.
	for _, c := range guarded {
		if bytes.Contains(transcript, []byte(c.Mark())) {
			return c, true, nil
		}
	}
	return nil, e.CallID != "" && bytes.Contains(transcript, []byte(`"id":"`+e.CallID+`"`)), nil
}
