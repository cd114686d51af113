package wire

import (
	"cmp"
	"fmt"
	"slices"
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
	After        []ID
	Priority     Priority
	Review       bool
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
	p.retry.lasting = p.ByPerson // a form can stay open for days
	p.retry.fingerprint = p.fingerprint()
	return f.err
}

func (p *Publish) fingerprint() Digest {
	parts := []string{
		"post", string(p.Space), p.Title, p.Body, strings.Join(p.Tags, ","),
		p.Patch, p.Repo, p.Base, string(p.Mode), strconv.Itoa(*p.LeaseMinutes), p.Supersedes.String(),
	}
	// Fingerprints are stored, so that of a post without these must not depend on them.
	if p.hasWorkflow() {
		parts = append(parts, fmt.Sprint(p.After, p.Review), string(p.Priority), p.Check)
	}
	return p.By.digest(parts...)
}

func (p *Publish) hasWorkflow() bool {
	return len(p.After) > 0 || p.Priority != "" || p.Check != "" || p.Review
}

func (p *Publish) cleanTaskFields(f *form) {
	f.repo(&p.Repo)
	f.line("base", &p.Base, MaxLine)
	choose(f, "mode", &p.Mode, ModeClaim, ModeBids)
	given := p.Mode != "" || p.LeaseMinutes != nil || p.Repo != "" || p.Base != ""
	f.require(p.Space == SpaceTasks || !given,
		"mode, lease_minutes, repo and base belong to tasks. Leave them out, or use the space tasks.")

	f.priority(&p.Priority)
	f.line("check", &p.Check, MaxCheck)
	p.After = slices.Compact(slices.Sorted(slices.Values(without(p.After, 0))))
	f.require(len(p.After) <= MaxAfter, "after names %d tasks and the limit is %d.", len(p.After), MaxAfter)
	f.require(p.Space == SpaceTasks || !p.hasWorkflow(),
		"after, priority, check and review belong to tasks. Leave them out, or use the space tasks.")

	p.Mode = cmp.Or(p.Mode, ModeClaim)
	p.LeaseMinutes = cmp.Or(p.LeaseMinutes, new(DefaultLeaseMinutes))
	minutes := *p.LeaseMinutes
	f.require(
		minutes >= 1 && minutes <= MaxLeaseMinutes,
		"lease_minutes is %d. Choose 1 to %d.",
		minutes,
		MaxLeaseMinutes,
	)
}

func (p *Publish) Needs(n *Needs) {
	n.caller(p.By, append([]ID{p.Supersedes}, p.After...)...)
	if p.Supersedes != 0 {
		n.WholePlans = true
		n.Ancestors = append(n.Ancestors, p.After...)
	}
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
	if err := l.checkPrerequisites(p.After); err != nil {
		return err
	}
	if err := p.maySupersede(l); err != nil {
		return err
	}
	if err := l.charge(p.By.meter(LimitPosts)); err != nil {
		return err
	}

	post := p.record(l)
	l.write(post, nil, p.retry)
	if post.IsTask() {
		l.link(post, post.Task.After)
		post.Task.State = post.Task.idleState()
	}
	l.notifyOfPost(Posted, post) // a new thread concerns only those whom it mentions

	if old := l.posts[p.Supersedes]; old != nil {
		p.supersede(l, old, post)
	}
	p.Receipt = Receipt{ID: post.ID}
	return nil
}

// record makes the post, which is not written yet.
func (p *Publish) record(l *Ledger) *Record {
	if p.Space != SpaceTasks {
		post := p.By.newThread(p.Space, &p.Draft)
		post.Supersedes = p.Supersedes
		return post
	}

	task := p.By.newTask(&p.Draft, p.Mode, *p.LeaseMinutes)
	task.Supersedes = p.Supersedes
	task.Task.After = p.After
	task.Task.Priority = p.Priority
	task.Task.Review = p.Review
	if old := l.posts[p.Supersedes]; old != nil && old.Plan != 0 && p.takesPlaceOf(old) {
		p.inheritStep(l, task, old)
	}
	return task
}

func (c Credential) newThread(space Space, draft *Draft) *Record {
	root := c.newPost(KindRoot, draft)
	root.Space = space
	root.Tags = draft.Tags
	return root
}

func (c Credential) newTask(draft *Draft, mode Mode, leaseMinutes int) *Record {
	task := c.newThread(SpaceTasks, draft)
	task.Task = Task{State: StateOpen, Mode: mode, LeaseMinutes: leaseMinutes}
	task.Task.Repo = RepoDigest(draft.Repo)
	return task
}

// newPost begins the record of a post by the caller.
func (c Credential) newPost(kind Kind, draft *Draft) *Record {
	return &Record{Kind: kind, Author: c.Member, Agent: c.Agent, Draft: draft, PatchBytes: len(draft.Patch)}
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
