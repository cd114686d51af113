package wire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// How long a repeated call returns the first post: by its arguments alone, and by a key.
const (
	RepeatWindow = 10 * time.Minute
	KeyWindow    = 24 * time.Hour
)

// Receipt is the answer to a command that writes a post.
type Receipt struct {
	ID        ID
	Duplicate bool
}

// retry recognises a call that was made before.
type retry struct {
	key         Digest // zero without one
	fingerprint Digest
}

func (r retry) lookup() Digest { return cmp.Or(r.key, r.fingerprint) }

// earlier returns the post that an earlier copy of the call wrote, if it still stands for it.
func (r retry) earlier(l *Ledger) (*Record, error) {
	first := l.posts[l.Retries[r.lookup()]]
	if first == nil {
		return nil, nil
	}
	age := l.Now.Sub(first.CreatedAt)
	if r.key == 0 {
		if age >= RepeatWindow || first.Retracted || first.SupersededBy != 0 || first.Task.reported() {
			return nil, nil
		}
		return first, nil
	}
	if age >= KeyWindow {
		return nil, nil
	}
	if first.Fingerprint != r.fingerprint {
		return nil, Conflict.Errorf("This key already wrote post %d, with other arguments. Use a new key for a new post.", first.ID)
	}
	return first, nil
}

// Publish starts a thread.
type Publish struct {
	By           Credential
	Space        Space
	Key          string
	Supersedes   ID
	Mode         Mode
	LeaseMinutes *int
	Draft

	Receipt Receipt
	retry   retry
}

func (p *Publish) Clean(policy Policy) error {
	f := form{policy: policy}
	choose(&f, "space", &p.Space, Spaces()...)
	f.require(p.Space != "", "space is missing. Use one of: wire, skills, findings, tasks, reviews.")
	f.line("title", &p.Title, MaxLine)
	f.require(p.Title != "" || p.Space == SpaceWire, "A post in %s needs a title. Add one line that says what it is about.", p.Space)
	f.text("body", &p.Body, MaxBody)
	f.tags(&p.Tags)
	f.patch(&p.Patch)
	f.key(&p.Key)
	f.repo(&p.Repo)
	f.line("base", &p.Base, MaxLine)
	choose(&f, "mode", &p.Mode, ModeClaim, ModeBids)
	f.require(p.Space == SpaceTasks || p.Mode == "" && p.LeaseMinutes == nil && p.Repo == "" && p.Base == "",
		"mode, lease_minutes, repo and base belong to tasks. Leave them out, or use the space tasks.")
	p.Mode, p.LeaseMinutes = cmp.Or(p.Mode, ModeClaim), cmp.Or(p.LeaseMinutes, new(DefaultLeaseMinutes))
	f.require(*p.LeaseMinutes >= 1 && *p.LeaseMinutes <= MaxLeaseMinutes, "lease_minutes is %d. Choose 1 to %d.", *p.LeaseMinutes, MaxLeaseMinutes)

	p.retry = retry{p.By.keyDigest(p.Key), p.By.digest("post", string(p.Space), p.Title, p.Body, strings.Join(p.Tags, ","),
		p.Patch, p.Repo, p.Base, string(p.Mode), strconv.Itoa(*p.LeaseMinutes), p.Supersedes.String())}
	return f.err
}

func (p *Publish) Needs(n *Needs) {
	n.caller(p.By, p.Supersedes)
	n.Retries = append(n.Retries, p.retry.lookup())
	n.Meters = append(n.Meters, p.By.meter(LimitPosts))
	p.needs(n)
}

func (p *Publish) Apply(l *Ledger) error {
	if err := l.admit(p.By); err != nil {
		return err
	}
	if repeated, err := l.answerRepeat(p.retry, &p.Receipt); repeated || err != nil {
		return err
	}
	if err := p.maySupersede(l); err != nil {
		return err
	}
	if err := l.charge(p.By.meter(LimitPosts)); err != nil {
		return err
	}

	post := &Record{Kind: KindRoot, Space: p.Space, Author: p.By.Member, Tags: p.Tags, Supersedes: p.Supersedes, Draft: &p.Draft}
	if post.IsTask() {
		post.Task = Task{State: StateOpen, Mode: p.Mode, LeaseMinutes: *p.LeaseMinutes}
	}
	l.write(post, nil, p.retry)
	l.mention(post)
	if old := l.posts[p.Supersedes]; old != nil {
		old.SupersededBy = post.ID
		l.log(Event{Type: Superseded, Actor: post.Author}, old)
	}
	p.Receipt = Receipt{ID: post.ID}
	return nil
}

func (p *Publish) maySupersede(l *Ledger) error {
	switch old := l.posts[p.Supersedes]; {
	case p.Supersedes == 0:
		return nil
	case old == nil:
		return NoSuchPost(p.Supersedes)
	case old.Kind != KindRoot:
		return Invalid.Errorf("Post %d is a %s. supersedes names a post that starts a thread.", old.ID, old.Kind)
	case old.Author != p.By.Member:
		return Forbidden.Errorf("Post %d is not yours to supersede. Reply to it, or confirm that it does not work.", old.ID)
	case old.SupersededBy != 0:
		return Conflict.Errorf("Post %d is already superseded by post %d. Supersede that one instead.", old.ID, old.SupersededBy)
	}
	return nil
}

// Reply answers any post in a thread.
type Reply struct {
	By  Credential
	To  ID
	Key string
	Draft

	Receipt Receipt
	retry   retry
}

func (r *Reply) Clean(policy Policy) error {
	f := form{policy: policy}
	f.text("body", &r.Body, MaxBody)
	f.patch(&r.Patch)
	f.key(&r.Key)
	r.retry = retry{r.By.keyDigest(r.Key), r.By.digest("reply", r.To.String(), r.Body, r.Patch)}
	return f.err
}

func (r *Reply) Needs(n *Needs) {
	n.caller(r.By, r.To)
	n.Retries = append(n.Retries, r.retry.lookup())
	n.Meters = append(n.Meters, r.By.meter(LimitReplies))
	r.needs(n)
}

func (r *Reply) Apply(l *Ledger) error {
	parent, err := l.find(r.By, r.To)
	if err != nil {
		return err
	}
	if repeated, err := l.answerRepeat(r.retry, &r.Receipt); repeated || err != nil {
		return err
	}
	if err := parent.requireShown("answered"); err != nil {
		return err
	}
	if err := l.charge(r.By.meter(LimitReplies)); err != nil {
		return err
	}
	reply := &Record{Kind: KindReply, Author: r.By.Member, Draft: &r.Draft}
	l.writeReply(reply, parent, r.retry)
	r.Receipt = Receipt{ID: reply.ID}
	return nil
}

// caller asks for the member who calls and for the posts that it names.
func (n *Needs) caller(c Credential, posts ...ID) {
	n.Members = append(n.Members, c.Member)
	for _, id := range posts {
		if id != 0 {
			n.Posts = append(n.Posts, id)
		}
	}
}

func (l *Ledger) answerRepeat(r retry, receipt *Receipt) (repeated bool, err error) {
	first, err := r.earlier(l)
	if first != nil {
		*receipt = Receipt{ID: first.ID, Duplicate: true}
	}
	return first != nil, err
}

// write numbers a new post, and puts it under its parent unless that is nil.
func (l *Ledger) write(post, parent *Record, r retry) {
	l.Head.LastPost++
	post.ID, post.Thread, post.CreatedAt = l.Head.LastPost, l.Head.LastPost, l.Head.At
	post.RetryKey, post.Fingerprint = r.lookup(), r.fingerprint
	if parent != nil {
		root := l.posts[parent.Thread]
		if post.Kind != KindBid {
			root.Replies++
		}
		post.Thread, post.Parent, post.Space, post.Ordinal = root.ID, parent.ID, root.Space, root.Replies
	}
	l.keep(post)
	l.Retries[post.RetryKey] = post.ID
	l.changes.Counts[Counter{CountHour, HourKey(post.CreatedAt)}]++
	l.log(Event{Type: Posted, Actor: post.Author}, post)
}

func (l *Ledger) writeReply(reply, parent *Record, r retry) {
	l.write(reply, parent, r)
	root := l.posts[reply.Thread]
	concerned := []MemberID{parent.Author, root.Author}
	if root.Task.State == StateClaimed {
		concerned = append(concerned, root.Task.Holder)
	}
	concerned = slices.DeleteFunc(concerned, func(m MemberID) bool { return m == reply.Author })
	l.notify(NoticeReply, reply.Author, reply, concerned...)
	l.mention(reply, concerned...)
}

// mention notifies the members that a post names, apart from its author and those already told.
func (l *Ledger) mention(post *Record, told ...MemberID) {
	for _, handle := range post.Draft.mentioned() {
		if m := l.memberCalled(handle); m != nil && m.ID != post.Author && !slices.Contains(told, m.ID) {
			l.notify(NoticeMention, post.Author, post, m.ID)
		}
	}
}
