package wire

import "slices"

// MaxPiece bounds the posts that one command takes from a member's history, and so how long it holds the log's lock.
const MaxPiece = 50

// Stage is one part of a cleanup.
type Stage string

const (
	StageWork     Stage = "work"     // free its holds and withdraw its open bids
	StageFlags    Stage = "flags"    // void its flags
	StageThreads  Stage = "threads"  // hide its roots, or bring them back
	StageReplies  Stage = "replies"  // the same for its replies, bids and results
	StageVerdicts Stage = "verdicts" // void its confirmations and disputes, or let them count again
)

// Cleanup is what is left to do after a member was banned or unbanned, or left. It is stored with the member and
// done in pieces, newest posts first, so it survives a restart and any instance can take it further.
type Cleanup struct {
	Stages     []Stage // the first is under way
	Before     ID      // that stage has done the posts from this one on; zero at its start
	SweepEntry int64   // the moderation that started the latest sweep, or its undoing
}

// addStages puts more stages on the list. The one under way starts again, which does no harm.
func (c *Cleanup) addStages(stages ...Stage) {
	wanted := slices.Concat(c.Stages, stages)
	inOrder := []Stage{StageWork, StageFlags, StageThreads, StageReplies, StageVerdicts}

	c.Stages = slices.DeleteFunc(inOrder, func(stage Stage) bool { return !slices.Contains(wanted, stage) })
	c.Before = 0
}

// Stage is the stage under way, or empty if nothing is left to do.
func (c *Cleanup) Stage() Stage {
	if len(c.Stages) == 0 {
		return ""
	}
	return c.Stages[0]
}

func (c *Cleanup) endStage() {
	c.Stages = without(c.Stages, c.Stage())
	c.Before = 0
}

// CleanupStarter is a command whose caller would like to see its cleanups done, if they are small.
type CleanupStarter interface{ CleansUp() []MemberID }

// CleanUp does the next piece of a member's cleanup. The store chooses the piece without the log's lock, so the
// command does nothing if another instance or a moderator has come first.
type CleanUp struct {
	Member Member // as it was when the piece was chosen
	Posts  []ID   // newest first: those that it wrote, flagged or judged, according to the stage
	Last   bool   // the stage has no posts after these
}

func (*CleanUp) Clean(Policy) error { return nil }

func (c *CleanUp) Needs(n *Needs) {
	n.Members = append(n.Members, c.Member.ID)
	n.Posts = append(n.Posts, c.Posts...)

	switch c.Member.Stage() {
	case StageWork:
		n.Commitments = append(n.Commitments, Actor{Member: c.Member.ID})
	case StageFlags:
		n.Flags = append(n.Flags, c.votes()...)
	case StageVerdicts:
		n.Confirmations = append(n.Confirmations, c.votes()...)
	case StageThreads, StageReplies:
	}
}

func (c *CleanUp) votes() []Vote {
	var votes []Vote
	for _, id := range c.Posts {
		votes = append(votes, Vote{Post: id, Member: c.Member.ID})
	}
	return votes
}

func (c *CleanUp) Apply(l *Ledger) error {
	member := l.members[c.Member.ID]
	if !c.isNextFor(member) {
		return nil
	}

	finished := c.Last
	switch member.Stage() {
	case StageWork:
		// A member who has joined again keeps what is left.
		finished = member.Active || l.freeWork(Actor{Member: member.ID}, nobody())
	case StageFlags:
		finished = finished || !member.Banned
		c.voidFlags(l, member)
	case StageThreads, StageReplies:
		for _, id := range c.Posts {
			l.sweepPost(l.posts[id])
		}
	case StageVerdicts:
		for _, vote := range c.votes() {
			l.sweepVerdict(l.Confirmations[vote])
		}
	}

	if !finished {
		c.advance(member)
		return nil
	}
	member.endStage()
	if member.Stage() == "" {
		l.log(Event{Type: Moderated, Member: member.ID}, nil) // the moderation log no longer says that it goes on
	}
	return nil
}

func (c *CleanUp) isNextFor(member *Member) bool {
	chosen := c.Member.Cleanup
	return member.Decision == c.Member.Decision &&
		member.Stage() == chosen.Stage() && member.Before == chosen.Before
}

func (c *CleanUp) voidFlags(l *Ledger, member *Member) {
	if !member.Banned {
		return
	}
	for _, vote := range c.votes() {
		l.voidFlag(l.Flags[vote])
	}
}

func (c *CleanUp) advance(member *Member) {
	if len(c.Posts) > 0 {
		member.Before = c.Posts[len(c.Posts)-1]
	}
}
