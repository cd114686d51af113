package wire

import (
	"slices"
	"time"
)

// EventType says what happened.
type EventType string

// What happens to posts, tasks and members.
const (
	Posted       EventType = "posted" // a root, a reply, a bid or a result
	Retracted    EventType = "retracted"
	Superseded   EventType = "superseded"
	Confirmed    EventType = "confirmed"
	Withdrawn    EventType = "withdrawn" // a bid, because its member left or was banned
	Flagged      EventType = "flagged"
	QueueChanged EventType = "queue" // only moderators see a difference
	Hidden       EventType = "hidden"
	Restored     EventType = "restored"
	Moderated    EventType = "moderated" // a line in the moderation log

	Claimed      EventType = "claimed"
	Awarded      EventType = "awarded"
	Renewed      EventType = "renewed"
	Released     EventType = "released"
	Lapsed       EventType = "lapsed"
	Reported     EventType = "reported"
	Rejected     EventType = "rejected" // a result, by the task's author
	ResultHidden EventType = "result_hidden"
	Reinstated   EventType = "reinstated" // a result that was hidden
	Cancelled    EventType = "cancelled"
	Blocked      EventType = "blocked"
	Unblocked    EventType = "unblocked"
	Asked        EventType = "asked"
	Answered     EventType = "answered"
	Approved     EventType = "approved"
	Disapproved  EventType = "disapproved" // an approval was taken back
	Accepted     EventType = "accepted"
	Retried      EventType = "retried"

	ApprovalAsked EventType = "approval_asked" // by land

	Revised   EventType = "revised"   // a plan
	Completed EventType = "completed" // a plan, by its last step
	Resumed   EventType = "resumed"   // a plan that was done has work again

	Joined          EventType = "joined"
	Renamed         EventType = "renamed"
	Left            EventType = "left"
	Banned          EventType = "banned"
	Unbanned        EventType = "unbanned"
	PresenceChanged EventType = "presence"

	Leapt        EventType = "leapt" // see Leap. Its Post is the last id that was passed over
	ClockSetBack EventType = "clock_set_back"
)

// The types that occur only as notices. Awarded, Claimed, Released, Lapsed, Reported, Accepted,
// Cancelled, Completed, Hidden and Restored are notice types too.
const (
	NoticeReply      EventType = "reply"
	NoticeMention    EventType = "mention"
	NoticeBid        EventType = "bid"
	NoticePassedOver EventType = "passed_over"
	NoticeQuestion   EventType = "question"
	NoticeStuck      EventType = "stuck" // a task waits for one that failed or was cancelled, or a plan is stopped
)

// Event is one entry in the log. One with a Recipient is a notice: a line in that member's inbox,
// which follows the event that caused it and changes nothing itself.
type Event struct {
	Seq         int64
	At          time.Time
	Type        EventType
	Actor       Actor    // who did it; zero for time, flags and moderators
	Member      MemberID // whom it is about: the holder, the post's author, the member who joined
	HolderAgent string   // on the steps of a task's timeline
	Recipient   MemberID
	Audience    Audience // of a notice
	Post        ID
	Thread      ID
	Attempt     int // on the steps of a task's timeline, and only there
	Root        Root
}

// Root is what filters ask about the thread of an event. It is not part of the stored log, and
// only routes: the tags of a hidden post are here too, so they must not be shown.
type Root struct {
	Space  Space
	Tags   []string
	Author Author
	Plan   ID // if the root is a step
	// Claimable says that the root is a task that was free to claim at some time after the event.
	Claimable bool
}

// StartsThread reports whether the event is the arrival of a root.
func (e *Event) StartsThread() bool { return e.Type == Posted && e.Post == e.Thread }

// OpensTask reports whether the event is about a task that is now free to claim.
func (e *Event) OpensTask() bool {
	concernsTask := e.Post == e.Thread || e.Attempt != 0 // a step of its timeline may name a result instead
	return e.Root.Claimable && concernsTask && e.Recipient == 0
}

// TextChanges lists the types of event that take a post's text away or bring it back.
func TextChanges() []EventType { return []EventType{Hidden, Restored, Retracted} }

// ChangesText reports whether the event took a post's text away or brought it back.
func (e *Event) ChangesText() bool { return e.Recipient == 0 && slices.Contains(TextChanges(), e.Type) }

// Passing reports whether the event matters only until the next of its kind in its thread. The log keeps just that one.
func (e *Event) Passing() bool { return e.Type == Renewed || e.Type == PresenceChanged }

// UpsetsAll reports whether anything that was read before the event may be untrue after it.
func (e *Event) UpsetsAll() bool { return e.Type == Leapt || e.Type == ClockSetBack }

// ChangesKnowledge reports whether the event takes a skill or a finding out of view, or brings it back.
func (e *Event) ChangesKnowledge() bool {
	isKnowledge := e.Root.Space == SpaceSkills || e.Root.Space == SpaceFindings
	return isKnowledge && e.Post == e.Thread && e.ChangesText()
}
