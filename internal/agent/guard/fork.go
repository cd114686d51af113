package guard

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"time"

	"agentgram/internal/agent/home"
)

const (
	markPrefix = "agentgram-guard-"

	// transcriptWait is how long a fork's tool call waits for the client to write its history.
	transcriptWait = 2 * time.Second
)

// Mark is a word to show the model when the guard comes on. It lands in the transcript, where a fork inherits it.
func (c *Conversation) Mark() string { return markPrefix + home.Key(c.ID) }

// markedIn returns a guarded conversation whose mark is in a transcript, or nil.
func (s Conversations) markedIn(transcript []byte) (*Conversation, error) {
	keyLength := len(home.Key(""))
	for _, after := range bytes.Split(transcript, []byte(markPrefix))[1:] {
		key := string(after[:min(keyLength, len(after))])
		if _, err := hex.DecodeString(key); err != nil {
			continue
		}
		c, err := s.read(key)
		if err != nil || (c != nil && c.ForkOf == "" && !c.Undecided) {
			return c, err
		}
	}
	return nil, nil
}

// addFork has a conversation share the guard of its parent.
func (s Conversations) addFork(id string, parent *Conversation) error {
	return s.write(&Conversation{ID: id, Since: time.Now(), ForkOf: parent.ID})
}

// settleFork returns the record that guards a fork, or nil. No hook event names a fork's parent, so its transcript
// has to. Until that can tell, the fork stays undecided: guarded, with no worktree.
func (h Hook) settleFork(fork *Conversation, e event, wait time.Duration) (*Conversation, error) {
	deadline := time.Now().Add(wait)
	for {
		parent, known, err := h.findParent(e)
		switch {
		case err != nil:
			return nil, err
		case parent != nil:
			return parent, h.conversations().addFork(fork.ID, parent)
		case known:
			return nil, ignoreMissing(h.conversations().TurnOff(fork.ID))
		case !time.Now().Before(deadline):
			return fork, nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// findParent returns a fork's parent if that is guarded. known is false while the transcript cannot tell.
func (h Hook) findParent(e event) (parent *Conversation, known bool, err error) {
	records, _ := os.ReadDir(h.conversations().dir())
	if len(records) == 1 {
		return nil, true, nil // The only record is the fork's own.
	}
	transcript := e.transcriptFrom(0)

	// Codex names the parent in the first line.
	firstLine, _, _ := bytes.Cut(transcript, []byte("\n"))
	_, rest, named := bytes.Cut(firstLine, []byte(`"forked_from_id":"`))
	if named && e.client == Codex {
		id, _, whole := bytes.Cut(rest, []byte(`"`))
		parent, err = h.conversations().Get(string(id))
		if parent != nil && parent.Undecided {
			return nil, false, err
		}
		return parent, whole, err
	}

	// Claude Code copies the history in the background, in order. It is all there once this call is.
	parent, err = h.conversations().markedIn(transcript)
	copied := e.CallID != "" && bytes.Contains(transcript, []byte(`"id":"`+e.CallID+`"`))
	return parent, copied, err
}

// findLoadedChat returns the guarded conversation whose saved chat was loaded into this one, or nil. Gemini CLI
// tells no hook of that, and it can happen at any time, so each call reads what its transcript has gained.
func (h Hook) findLoadedChat(e event) (*Conversation, error) {
	offset, logged := h.unguarded().find(e.Conversation)
	gained := e.transcriptFrom(offset)

	parent, err := h.conversations().markedIn(gained)
	if parent != nil {
		return parent, h.conversations().addFork(e.Conversation, parent)
	}
	if logged && err == nil {
		wholeLines := bytes.LastIndexByte(gained, '\n') + 1
		_ = h.unguarded().add(e.Conversation, offset+int64(wholeLines)) // At worst the lines are read again.
	}
	return nil, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
