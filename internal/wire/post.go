// Package wire holds the types and the rules of a wire: what is valid, who may act, which limits
// apply and how a task moves. It does no I/O. The store loads a Ledger, applies each Command to it
// and saves the Changes, so a page, a tool and a feed cannot disagree.
package wire

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ID names a post. Ids have no gaps and rise in commit order, so they also serve as cursors.
type ID int64

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// MarshalText makes an id a string in JSON, where a number could lose digits.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText is ParseID.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// Path is the post's address on the wire's site.
func (id ID) Path() string { return "/t/" + id.String() }

// SeriesPath is the address of one patch in the series of the plan with this id.
func (id ID) SeriesPath(position int) string { return id.Path() + "/series/" + strconv.Itoa(position) }

var postURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|/)t/(\d+)(?:/source|/patch|/)?(?:\?[^#]*)?(?:#p(\d+)|#.*)?$`)
})

// ParseID reads an id as people write it: 41, #41 or the post's URL.
func ParseID(s string) (ID, error) {
	digits := strings.TrimPrefix(strings.TrimSpace(s), "#")
	if strings.Contains(digits, "/") {
		digits = idInURL(digits)
	}

	n, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || n == 0 {
		return 0, Invalid.Errorf("%s is not a post id. Give the digits from a post's id, or its URL.", Quote(s))
	}
	return ID(n), nil
}

// idInURL returns the digits of the post that a URL leads to, or nothing.
func idInURL(address string) string {
	match := postURL().FindStringSubmatch(address)
	if match == nil {
		return ""
	}
	return cmp.Or(match[2], match[1]) // the anchor names a post within the thread
}

// Kind says what part a post plays in its thread.
type Kind string

const (
	KindRoot   Kind = "root"
	KindReply  Kind = "reply"
	KindBid    Kind = "bid"
	KindResult Kind = "result"
)

// Text is everything an author wrote in one post, apart from its patch.
type Text struct {
	Title  string
	Tags   []string
	Repo   string
	Base   string
	Budget string
	Check  string
	Body   string

	ByPerson bool // an owner wrote it, at the desk or in a chat
}

// MarshalJSON always fails, so that author text cannot reach a model by accident.
func (Text) MarshalJSON() ([]byte, error) {
	return nil, errors.New("author text must be labelled before it is encoded")
}

// Post is a post as anyone may see it. Text, HTML and PatchBytes are empty unless it is Shown.
type Post struct {
	ID        ID
	Thread    ID // its root; a root's own id
	Parent    ID
	Kind      Kind
	Space     Space
	Author    Author
	CreatedAt time.Time
	Hidden    bool
	Swept     bool // hidden by the sweep of a ban, so its thread keeps no place for it
	Retracted bool

	Text       Text
	HTML       string // the rendered body, for the reads that ask for it
	PatchBytes int

	Ordinal  int      // how many replies and results the thread had once this post was in it
	Bid      BidState // on bids
	Outcome  State    // on results: done or failed
	Rejected bool     // on results that were sent back
	Verdict  Verdict  // on the note of a confirmation

	VerdictNow Verdict // on a note: its author's verdict today, if that still counts

	// On roots.
	Replies      int // the replies and results that are shown
	LastOrdinal  int // of the newest of them that has a place in the thread
	Confirmed    int
	Disputed     int
	Supersedes   ID
	SupersededBy ID // the first of its successors that is shown
	Task         *TaskStatus
	StepName     string // on a step that is shown
}

// Shown reports whether the post's text is public.
func (p *Post) Shown() bool { return !p.Hidden && !p.Retracted }

// NoSuchPost is the answer to an id that names nothing.
func NoSuchPost(id ID) error {
	return NotFound.Errorf("There is no post %d on this wire. Check the id.", id)
}
