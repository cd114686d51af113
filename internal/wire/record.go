package wire

import (
	"strings"
	"time"
)

// FlagsToHide is how many accounts must flag a post to hide it.
const FlagsToHide = 3

// Record is a post as the rules see it: everything but its text.
type Record struct {
	ID          ID
	Thread      ID
	Parent      ID
	Kind        Kind
	Space       Space
	Author      MemberID
	Agent       string
	Tags        []string
	CreatedAt   time.Time
	RetryKey    Digest // what a repeat of the call is known by
	Fingerprint Digest // of the call's arguments
	Ordinal     int
	Outcome     State
	Verdict     Verdict
	Supersedes  ID
	Plan        ID // on a step
	PatchBytes  int

	Standing
	Replies int    // on roots: all that were ever written, shown or not
	Task    Task   // if IsTask
	Draft   *Draft // only in the batch that writes the post
}

// Standing is the part of a post that can change.
type Standing struct {
	Retracted         bool
	Flags             int   // that count: a ban voids its member's
	LatestFlag        int64 // the Seq of its newest flag
	DismissedFlags    int64 // flags up to this Seq no longer count
	Decision          int64 // the Seq of the latest moderation by which a moderator changed it
	InReview          bool
	Restored          bool // by a moderator, so flags no longer hide it
	HiddenByModerator bool
	HiddenByBan       bool
	Purged            bool
	Confirmed         int
	Disputed          int
	SupersededBy      ID
	Bid               BidState
	Rejected          bool // a result that was sent back
	WithheldReplies   int  // on roots: the replies and results that are not shown
}

// Hidden reports whether flags or a moderator keep the post's text from the public.
func (s Standing) Hidden() bool {
	byFlags := s.Flags >= FlagsToHide && !s.Restored
	return byFlags || s.Purged || s.HiddenByModerator || s.HiddenByBan
}

// Queued reports whether the post waits for a moderator. One that a sweep took waits again after an unban.
func (s Standing) Queued() bool { return s.InReview && !s.HiddenByBan }

func (s Standing) shown() bool { return !s.Hidden() && !s.Retracted }

// listed reports whether the post shows in lists of threads.
func (r *Record) listed() bool { return r.Kind == KindRoot && r.shown() }

// actor is who wrote the post.
func (r *Record) actor() Actor { return Actor{Member: r.Author, Agent: r.Agent} }

// IsTask reports whether the post is the root of a task.
func (r *Record) IsTask() bool { return r.Kind == KindRoot && r.Space == SpaceTasks }

// claimable is the one rule for what is free to claim. The pool, the claims by pattern and the
// waking of waiting claims all follow from it.
func (r *Record) claimable() bool {
	return r.IsTask() && r.shown() && r.Task.State == StateOpen && r.Task.Mode == ModeClaim
}

// requireShown refuses an action on a post whose text is gone. The action reads on from "cannot be".
func (r *Record) requireShown(action string) error {
	switch {
	case r.Retracted:
		return Conflict.Errorf(
			"Post %d was retracted by its author, so it cannot be %s. Move on to another.",
			r.ID,
			action,
		)
	case r.Hidden():
		return Conflict.Errorf("Post %d is hidden, so it cannot be %s unless a moderator restores it.", r.ID, action)
	}
	return nil
}

// Draft is the text of a new post.
type Draft struct {
	Text
	Patch      string
	StepName   string
	NeverShown bool // no page shows it, so it is not rendered

	// The store works these out before the command is queued.
	HTML      string
	PatchHTML string
	Mentions  []string // each a handle, or handle/agent
}

// Drafter is a command that may write posts.
type Drafter interface{ Drafts() []*Draft }

// Drafts makes a command that embeds a Draft a Drafter.
func (d *Draft) Drafts() []*Draft { return []*Draft{d} }

// maxMentions bounds the notices that one post can cause.
const maxMentions = 10

// mentionedIn asks for the members that a draft mentions.
func (n *Needs) mentionedIn(d *Draft) {
	for _, mention := range d.mentioned() {
		handle, _, _ := strings.Cut(mention, "/")
		n.Handles = append(n.Handles, handle)
	}
}

func (d *Draft) mentioned() []string { return d.Mentions[:min(len(d.Mentions), maxMentions)] }
