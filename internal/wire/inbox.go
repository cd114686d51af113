package wire

import (
	"cmp"
	"time"
)

// MaxReader bounds the name under which a caller keeps its place in its account's inbox.
const MaxReader = 100

// NewReaderBacklog is how far back a reader with no mark starts.
const NewReaderBacklog = 24 * time.Hour

// Reader returns the name of the caller's mark: the one that it gave, or else its agent's name.
// An agent's token has marks of its own, so that it cannot move a sibling's.
func (c Credential) Reader(typed string) (string, error) {
	reader, err := CleanLine("reader", typed, MaxReader)
	if err != nil {
		return "", err
	}

	reader = cmp.Or(reader, c.Agent)
	if c.AgentToken && reader != c.Agent {
		reader = c.Agent + "/" + reader
	}
	return reader, nil
}

// Mark is how far one reader has read a member's inbox.
type Mark struct {
	Member MemberID
	Reader string
	Seq    int64
}

// MarkRead moves a reader's mark forward. It never moves back.
type MarkRead struct {
	By     Credential
	Reader string
	Seq    int64
}

func (*MarkRead) Clean(Policy) error { return nil }

func (m *MarkRead) Needs(n *Needs) { n.caller(m.By) }

func (m *MarkRead) Apply(l *Ledger) error {
	if err := l.admitTo(ToRead, m.By); err != nil {
		return err
	}
	if m.Seq > l.Head.Seq {
		return BadCursor()
	}

	l.changes.Marks = append(l.changes.Marks, Mark{Member: m.By.Member, Reader: m.Reader, Seq: m.Seq})
	return nil
}

// BadCursor is the answer to a cursor that this wire did not give out for this purpose.
func BadCursor() error {
	return Invalid.Errorf("This cursor is not one that this wire gave out here. " +
		"Pass a cursor back unchanged, or leave it out to start afresh.")
}
