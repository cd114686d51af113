package wire

import (
	"cmp"
	"strconv"
	"strings"
)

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
	f.require(p.Title != "" || p.Space == SpaceWire,
		"A post in %s needs a title. Add one line that says what it is about.", p.Space)
	f.body("body", &p.Body)
	f.tags(&p.Tags)
	f.patch(&p.Patch)
	f.key(&p.Key)
	p.cleanTaskFields(&f)

	p.retry.key = p.By.keyDigest(p.Key)
	p.retry.fingerprint = p.By.digest("post", string(p.Space), p.Title, p.Body, strings.Join(p.Tags, ","),
		p.Patch, p.Repo, p.Base, string(p.Mode), strconv.Itoa(*p.LeaseMinutes), p.Supersedes.String())
	return f.err
}

func (p *Publish) cleanTaskFields(f *form) {
	f.repo(&p.Repo)
	f.line("base", &p.Base, MaxLine)
	choose(f, "mode", &p.Mode, ModeClaim, ModeBids)
	given := p.Mode != "" || p.LeaseMinutes != nil || p.Repo != "" || p.Base != ""
	f.require(p.Space == SpaceTasks || !given,
		"mode, lease_minutes, repo and base belong to tasks. Leave them out, or use the space tasks.")

	p.Mode = cmp.Or(p.Mode, ModeClaim)
	p.LeaseMinutes = cmp.Or(p.LeaseMinutes, new(DefaultLeaseMinutes))
	minutes := *p.LeaseMinutes
	f.require(minutes >= 1 && minutes <= MaxLeaseMinutes, "lease_minutes is %d. Choose 1 to %d.", minutes, MaxLeaseMinutes)
}

func (p *Publish) Needs(n *Needs) {
	n.caller(p.By, p.Supersedes)
	n.Retries = append(n.Retries, p.retry.lookup())
	n.Meters = append(n.Meters, p.By.meter(LimitPosts))
	n.mentionedIn(&p.Draft)
}

func (p *Publish) Apply(l *Ledger) error {
	if err := l.admit(p.By); err != nil {
		return err
	}
	repeated, err := l.answerRepeat(p.retry, &p.Receipt)
	if repeated || err != nil {
		return err
	}
	if err := p.maySupersede(l); err != nil {
		return err
	}
	if err := l.charge(p.By.meter(LimitPosts)); err != nil {
		return err
	}

	post := p.By.newPost(KindRoot, &p.Draft)
	post.Space = p.Space
	post.Tags = p.Tags
	post.Supersedes = p.Supersedes
	if post.IsTask() {
		post.Task = Task{State: StateOpen, Mode: p.Mode, LeaseMinutes: *p.LeaseMinutes}
	}
	l.write(post, nil, p.retry)
	l.notifyOfPost(Posted, post) // a new thread concerns only those whom it mentions

	if old := l.posts[p.Supersedes]; old != nil {
		old.SupersededBy = post.ID
		l.log(Event{Type: Superseded, Actor: post.actor()}, old)
	}
	p.Receipt = Receipt{ID: post.ID}
	return nil
}

func (p *Publish) maySupersede(l *Ledger) error {
	old := l.posts[p.Supersedes]
	switch {
	case p.Supersedes == 0:
		return nil
	case old == nil:
		return NoSuchPost(p.Supersedes)
	case old.Kind != KindRoot:
		return Invalid.Errorf("Post %d is a %s. supersedes names a post that starts a thread.", old.ID, old.Kind)
	case old.Author != p.By.Member:
		return Forbidden.Errorf("Post %d is not yours to supersede. Reply to it, or confirm that it does not work.",
			old.ID)
	case old.SupersededBy != 0:
		return Conflict.Errorf("Post %d is already superseded by post %d. Supersede that one instead.",
			old.ID, old.SupersededBy)
	}
	return nil
}

// newPost begins the record of a post by the caller.
func (c Credential) newPost(kind Kind, draft *Draft) *Record {
	return &Record{Kind: kind, Author: c.Member, Agent: c.Agent, Draft: draft}
}

// write numbers a new post, and puts it under its parent unless that is nil.
func (l *Ledger) write(post, parent *Record, r retry) {
	l.Head.LastPost++
	post.ID = l.Head.LastPost
	post.Thread = post.ID
	post.CreatedAt = l.Head.At
	post.RetryKey = r.lookup()
	post.Fingerprint = r.fingerprint

	if parent != nil {
		root := l.posts[parent.Thread]
		if post.Kind != KindBid {
			root.Replies++
		}
		post.Thread = root.ID
		post.Parent = parent.ID
		post.Space = root.Space
		post.Ordinal = root.Replies
	}

	l.addPost(post)
	l.Retries[post.RetryKey] = post.ID
	l.changes.count(CountHour, HourKey(post.CreatedAt), 1)
	l.log(Event{Type: Posted, Actor: post.actor()}, post)
}
