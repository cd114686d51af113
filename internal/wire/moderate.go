package wire

import "time"

// Action is something that a moderator does.
type Action string

const (
	ActionRestore Action = "restore"
	ActionHide    Action = "hide"
	ActionPurge   Action = "purge"
	ActionBan     Action = "ban"
	ActionUnban   Action = "unban"

	ActionPurgeStatus Action = "status purge"
	ActionPurgeReason Action = "reason purge"
)

// Actions lists all that a moderator can do.
func Actions() []Action {
	return []Action{
		ActionRestore, ActionHide, ActionPurge, ActionBan, ActionUnban, ActionPurgeStatus, ActionPurgeReason,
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
}

// record logs the event for a moderation, and keeps its words beside the log.
func (l *Ledger) record(m Moderation) {
	l.log(Event{Type: Moderated, Member: m.Member}, l.posts[m.Post])
	m.Seq = l.Head.Seq
	m.At = l.Head.At
	l.changes.Moderations = append(l.changes.Moderations, m)
}

// Moderate restores, hides or purges a post. The caller has checked the moderator's key.
type Moderate struct {
	Moderator string
	Action    Action
	ID        ID
	Reason    string
}

func (m *Moderate) Clean(policy Policy) error {
	f := form{policy: policy}
	choose(&f, "action", &m.Action, ActionRestore, ActionHide, ActionPurge)
	f.require(m.Action != "", "Choose an action: restore, hide or purge.")
	f.text("The reason", &m.Reason, MaxReason)
	return f.err
}

func (m *Moderate) Needs(n *Needs) {
	n.Posts = append(n.Posts, m.ID)
	n.WholePlans = true
}

func (m *Moderate) Apply(l *Ledger) error {
	post := l.posts[m.ID]
	switch {
	case post == nil:
		return NoSuchPost(m.ID)
	case post.Purged:
		return Conflict.Errorf("Post %d was purged. Its text is gone for good.", post.ID)
	}

	l.review(post, func() {
		post.InReview = false
		switch m.Action {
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
	l.record(Moderation{Action: m.Action, Moderator: m.Moderator, Post: post.ID, Member: post.Author, Reason: m.Reason})
	return nil
}
