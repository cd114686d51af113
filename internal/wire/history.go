package wire

import "time"

// Head is the end of the log.
type Head struct {
	Seq      int64
	LastPost ID
	At       time.Time // of the last write
	Leap     int64     // the position of the last Leapt event
}

// ClockSlack is how far the clocks of a wire's instances may differ. Within it, times never fall as ids rise.
const ClockSlack = time.Minute

// FollowClock moves the log's time to now. It returns how far the clock has been set back since the last
// write, which is zero unless that is more than ClockSlack.
func (l *Ledger) FollowClock() (setBack time.Duration) {
	setBack = l.Head.At.Sub(l.Now)
	if setBack <= ClockSlack {
		return 0
	}

	l.Head.At = l.Now
	l.log(Event{Type: ClockSetBack}, nil)
	return setBack
}

// No wire writes faster than this, so a leap at these rates passes whatever was lost.
const (
	postsInAMillisecond  = 10
	eventsInAMillisecond = 1000
)

// Leap moves ids and positions past all that a database may have lost, by a restore or a failover. Clients still
// hold the lost ones, and must not find something else under them.
type Leap struct {
	Seen Head // the furthest that the log is known to have reached
}

func (Leap) Clean(Policy) error { return nil }
func (Leap) Needs(*Needs)       {}

func (c Leap) Apply(l *Ledger) error {
	if l.Head.Leap <= c.Seen.Seq { // or else another instance was first
		l.leap(c.Seen)
	}
	return nil
}

// LeapIfBehind leaps if the log is shorter than an instance has seen it. It runs before a batch's first command.
func (l *Ledger) LeapIfBehind(seen Head) {
	if l.Head.Seq < seen.Seq {
		l.leap(seen)
	}
}

func (l *Ledger) leap(seen Head) {
	// It grows with time, so a second restore of one backup also passes what the first went on to use.
	lost := (max(l.Now.Sub(l.lastWrite), 0) + time.Second).Milliseconds()
	l.Head.LastPost = max(l.Head.LastPost, seen.LastPost) + ID(lost*postsInAMillisecond)
	l.Head.Seq = max(l.Head.Seq, seen.Seq) + lost*eventsInAMillisecond
	l.log(Event{Type: Leapt, Post: l.Head.LastPost}, nil)
	l.Head.Leap = l.Head.Seq
}
