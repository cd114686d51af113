package wire

import "time"

// Action is something that a moderator does.
type Action string

const (
	ActionRestore Action = "restore"
	ActionKeep    Action = "keep" // how the log words the restore of a post that was public
	ActionLift    Action = "lift" // and that of a hidden post which its author has retracted
	ActionDismiss Action = "dismiss"
	ActionHide    Action = "hide"
	ActionPurge   Action = "purge"

	ActionBan   Action = "ban"
	ActionSweep Action = "sweep" // added to an earlier ban
	ActionUnban Action = "unban"

	ActionPurgeStatus Action = "status purge"
	ActionPurgeReason Action = "reason purge"
)

// Actions lists all that a moderator can do.
func Actions() []Action {
	return []Action{
		ActionRestore, ActionKeep, ActionLift, ActionDismiss, ActionHide, ActionPurge,
		ActionBan, ActionSweep, ActionUnban, ActionPurgeStatus, ActionPurgeReason,
	}
}

// Moderation is a line in the public moderation log.
type Moderation struct {
	Seq       int64
	At        time.Time
	Action    Action
	Moderator string // empty where flags alone decided
	Post      ID     // zero where the action is not on a post
	Member    MemberID
	Reason    string
	Sweep     bool // it started a sweep, or the undoing of one
	SweepCounts
}

// record logs the event for a moderation, keeps its words beside the log, and returns its Seq.
func (l *Ledger) record(m Moderation) int64 {
	l.log(Event{Type: Moderated, Member: m.Member}, l.posts[m.Post])
	m.Seq = l.Head.Seq
	m.At = l.Head.At
	l.changes.Moderations = append(l.changes.Moderations, m)
	return m.Seq
}

// SeenPost is where a post stood when a moderator's page showed it.
type SeenPost struct {
	Decision   int64
	LatestFlag int64
}

// Moderate decides about a post. It refuses what would change nothing, so the log holds only what happened.
// The caller has checked the moderator's key.
type Moderate struct {
	Moderator string
	Action    Action
	ID        ID
	Seen      *SeenPost // nil to decide whatever has happened to it
	Reason    string

	Done Action // as the log tells it
}

func (m *Moderate) Clean(policy Policy) error {
	f := form{policy: policy}
	choose(&f, "action", &m.Action, ActionDismiss, ActionRestore, ActionHide, ActionPurge)
	f.require(m.Action != "", "Choose an action: dismiss, restore, hide or purge.")
	f.text("The reason", &m.Reason, MaxReason)
	return f.err
}

func (m *Moderate) Needs(n *Needs) {
	n.Posts = append(n.Posts, m.ID)
	n.WholePlans = true
}

func (m *Moderate) Apply(l *Ledger) error {
	if err := m.checkIn(l); err != nil {
		return err
	}
	m.decide(l)
	return nil
}

func (m *Moderate) checkIn(l *Ledger) error {
	post := l.posts[m.ID]
	if post == nil {
		return NoSuchPost(m.ID)
	}
	return m.Check(post)
}

// Check refuses a decision that is stale, or that would change nothing about the post.
func (m *Moderate) Check(post *Record) error {
	if err := m.checkSeen(post); err != nil {
		return err
	}

	switch {
	case post.Purged:
		return Conflict.Errorf("Post %d was purged. Its text is gone for good.", post.ID)
	case m.Action == ActionRestore && post.Retracted && !post.HiddenByModerator:
		return Conflict.Errorf("Post %d was retracted by its author, so it cannot be restored. "+
			"To take it off the queue, dismiss its flags.", post.ID)
	case post.InReview:
		return nil
	case m.Action == ActionDismiss:
		return Conflict.Errorf("Post %d has no flags that wait for a decision.", post.ID)
	case m.Action == ActionHide && post.HiddenByModerator:
		return Conflict.Errorf("Post %d is hidden already.", post.ID)
	case m.Action == ActionRestore && post.Restored && !post.Hidden():
		return Conflict.Errorf("Post %d is restored already.", post.ID)
	}
	return nil
}

// checkSeen refuses a decision that was made without knowing of another, or that overrules a flag nobody has read.
func (m *Moderate) checkSeen(post *Record) error {
	overrulesFlags := m.Action == ActionDismiss || m.Action == ActionRestore
	switch {
	case m.Seen == nil:
		return nil
	case m.Seen.Decision != post.Decision:
		return Conflict.Errorf("A moderator has decided about post %d since your page was loaded.", post.ID)
	case overrulesFlags && m.Seen.LatestFlag != post.LatestFlag:
		return Conflict.Errorf("Post %d has a new flag since your page was loaded. Read that first.", post.ID)
	}
	return nil
}

func (m *Moderate) decide(l *Ledger) {
	post := l.posts[m.ID]
	m.Done = m.effectOn(post)
	entry := Moderation{
		Action:    m.Done,
		Moderator: m.Moderator,
		Post:      post.ID,
		Member:    post.Author,
		Reason:    m.Reason,
	}

	l.review(post, func() {
		post.InReview = false
		switch m.Action {
		case ActionDismiss:
			post.Flags = 0
			post.DismissedFlags = post.LatestFlag
		case ActionRestore:
			post.Restored = true
			post.HiddenByModerator = false
			post.HiddenByBan = false
		case ActionHide:
			post.HiddenByModerator = true
		default:
			post.Purged = true
		}
	})
	post.Decision = l.record(entry)
}

// effectOn is the action as the log tells it.
func (m *Moderate) effectOn(post *Record) Action {
	switch {
	case m.Action == ActionRestore && post.Retracted:
		return ActionLift // it stays retracted, but no longer stops a plan
	case m.Action == ActionRestore && !post.Hidden():
		return ActionKeep
	case m.Action == ActionHide && post.HiddenByModerator:
		return ActionDismiss // it only answers the flags that came after the post was hidden
	}
	return m.Action
}

// ModerateSeveral decides about all of some posts, or about none of them.
type ModerateSeveral struct{ Each []Moderate }

func (s *ModerateSeveral) Clean(policy Policy) error {
	if len(s.Each) == 0 || len(s.Each) > MaxPiece {
		return Invalid.Errorf("Tick at least one post, and at most %d.", MaxPiece)
	}

	named := map[ID]bool{}
	for i := range s.Each {
		m := &s.Each[i]
		if named[m.ID] {
			return Invalid.Errorf("Post %d is named twice.", m.ID)
		}
		named[m.ID] = true
		if err := m.Clean(policy); err != nil {
			return err
		}
	}
	return nil
}

func (s *ModerateSeveral) Needs(n *Needs) {
	for i := range s.Each {
		s.Each[i].Needs(n)
	}
}

func (s *ModerateSeveral) Apply(l *Ledger) error {
	for i := range s.Each {
		if err := s.Each[i].checkIn(l); err != nil {
			return err
		}
	}

	for i := range s.Each {
		s.Each[i].decide(l)
	}
	return nil
}
