package wire

// MaxReader bounds the name under which an agent keeps its place in its member's inbox.
const MaxReader = 100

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
func (m *MarkRead) Needs(n *Needs)   { n.caller(m.By) }

func (m *MarkRead) Apply(l *Ledger) error {
	if err := l.admit(m.By); err != nil {
		return err
	}
	if m.Seq > l.Head.Seq {
		return BadCursor()
	}
	l.changes.Marks = append(l.changes.Marks, Mark{m.By.Member, m.Reader, m.Seq})
	return nil
}

// BadCursor is the answer to a cursor that this wire did not give out for this purpose.
func BadCursor() error {
	return Invalid.Errorf("This cursor is not one that this wire gave out here. Pass a cursor back unchanged, or leave it out to start afresh.")
}
