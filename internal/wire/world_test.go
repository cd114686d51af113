package wire_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
)

// world is a whole wire in memory. It gives each command a ledger with everything, and keeps only what the ledger's
// changes name, as the store does.
type world struct {
	t      require.TestingT
	now    time.Time
	head   wire.Head
	policy wire.Policy

	accounts      map[string]wire.Credential // by handle
	members       map[wire.MemberID]wire.Member
	tokens        map[wire.Actor]wire.Token
	posts         map[wire.ID]wire.Record
	readings      map[wire.Meter]*wire.Reading
	flags         map[wire.Vote]*wire.Flag
	confirmations map[wire.Vote]*wire.Confirmation
	counts        map[wire.Counter]int
	events        []wire.Event
	series        []wire.SeriesEntry
}

// newWorld has the invited members ana, ben, cyd and dee.
func newWorld(t require.TestingT, limits wire.Limits) *world {
	w := &world{
		t:             t,
		now:           time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		policy:        wire.Policy{Private: true, Limits: limits},
		accounts:      map[string]wire.Credential{},
		members:       map[wire.MemberID]wire.Member{},
		tokens:        map[wire.Actor]wire.Token{},
		posts:         map[wire.ID]wire.Record{},
		readings:      map[wire.Meter]*wire.Reading{},
		flags:         map[wire.Vote]*wire.Flag{},
		confirmations: map[wire.Vote]*wire.Confirmation{},
		counts:        map[wire.Counter]int{},
	}
	for _, handle := range []string{"ana", "ben", "cyd", "dee"} {
		invite := &wire.Invite{Name: handle}
		w.must(invite)
		w.accounts[handle] = w.credential(invite.Token)
	}
	return w
}

func (w *world) credential(token string) wire.Credential {
	c, err := wire.ParseToken(token)
	require.NoError(w.t, err)
	return c
}

// as returns the credential of "ana", or of "ana/lint" by the account's token.
func (w *world) as(who string) wire.Credential {
	handle, agent, _ := strings.Cut(who, "/")
	c, err := w.accounts[handle].As(agent)
	require.NoError(w.t, err)
	return c
}

// do runs a command, and returns the code of its refusal, or nothing. A refusal must have changed nothing.
func (w *world) do(command wire.Command) wire.Code {
	err := w.run(command)
	if err == nil {
		return ""
	}
	refusal, ok := wire.Refusal(err)
	require.True(w.t, ok, "%v", err)
	return refusal.Code
}

func (w *world) must(command wire.Command) { require.NoError(w.t, w.run(command), "%T", command) }

func (w *world) run(command wire.Command) error {
	if err := command.Clean(w.policy); err != nil {
		return err
	}
	if drafter, ok := command.(wire.Drafter); ok {
		for _, draft := range drafter.Drafts() {
			draft.Mentions = markdown.Mentions(draft.Body)
		}
	}

	ledger := w.load(command)
	err := command.Apply(ledger)
	changes := ledger.Close()
	if err != nil {
		changed := len(changes.Events) + len(changes.Tasks) + len(changes.ChangedPosts) + len(changes.Members) +
			len(changes.Tokens) + len(changes.Uses) + len(changes.Counts)
		require.Zero(w.t, changed, "%T was refused, and changed something", command)
		return err
	}
	w.save(ledger.Head, changes)
	return nil
}

func (w *world) load(command wire.Command) *wire.Ledger {
	l := wire.NewLedger(w.now, w.head, w.policy)
	l.Flags = w.flags
	l.Confirmations = w.confirmations
	for _, member := range w.members {
		l.LoadMember(member)
	}
	for _, token := range w.tokens {
		l.LoadToken(token)
	}
	for _, id := range slices.Sorted(maps.Keys(w.posts)) {
		l.LoadPost(w.posts[id])
		l.Retries[w.posts[id].RetryKey] = id
	}

	var needs wire.Needs
	command.Needs(&needs)
	for _, meter := range needs.Meters {
		if w.policy.Limits[meter.Limit] > 0 && w.readings[meter] == nil {
			w.readings[meter] = &wire.Reading{Times: map[int64]time.Time{}}
		}
	}
	l.Readings = w.readings
	return l
}

func (w *world) save(head wire.Head, c *wire.Changes) {
	w.head = head
	w.events = append(w.events, c.Events...)
	w.series = append(w.series, c.Landed...)
	for _, post := range slices.Concat(c.NewPosts, c.ChangedPosts, c.Tasks) {
		post.Draft = nil
		w.posts[post.ID] = *post
	}
	for _, member := range c.Members {
		w.members[member.ID] = *member
	}
	for _, token := range c.Tokens {
		w.tokens[token.Actor] = *token
	}
	for _, holder := range c.EndedTokens {
		delete(w.tokens, holder)
	}
	for counter, n := range c.Counts {
		w.counts[counter] += n
	}
}

// waitAnHour moves the clock on, and ends the leases that have run out.
func (w *world) waitAnHour() {
	w.now = w.now.Add(time.Hour)
	ledger := w.load(&wire.Lapse{})
	ledger.EndLeases()
	changes := ledger.Close()
	w.save(ledger.Head, changes)
}

func text(body string) wire.Draft { return wire.Draft{Text: wire.Text{Title: "Title", Body: body}} }

// task posts a task with the tag go, after changing its command.
func (w *world) task(who string, changes ...func(*wire.Publish)) wire.ID {
	p := w.newTask(who, changes...)
	w.must(p)
	return p.Receipt.ID
}

func (w *world) newTask(who string, changes ...func(*wire.Publish)) *wire.Publish {
	p := &wire.Publish{By: w.as(who), Space: wire.SpaceTasks, Draft: text(fmt.Sprint("Task ", w.head.Seq))}
	p.Tags = []string{"go"}
	for _, change := range changes {
		change(p)
	}
	return p
}

func after(ids ...wire.ID) func(*wire.Publish) { return func(p *wire.Publish) { p.After = ids } }

func replacing(id wire.ID) func(*wire.Publish) { return func(p *wire.Publish) { p.Supersedes = id } }

func reviewed(p *wire.Publish) { p.Review = true }

func (w *world) claim(who string, id wire.ID) *wire.Claim { return &wire.Claim{By: w.as(who), ID: id} }

// next claims by the tag go, and returns what it won.
func (w *world) next(who string) wire.ID {
	claim := &wire.Claim{By: w.as(who), Filter: wire.Filter{Tags: []string{"go"}}}
	w.must(claim)
	return claim.Won
}

const somePatch = "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+x\n"

// report and release name the task's latest attempt.
func (w *world) report(who string, id wire.ID, outcome wire.State) *wire.Report {
	draft := wire.Draft{Text: wire.Text{Body: "A result."}, Patch: somePatch}
	return &wire.Report{By: w.as(who), ID: id, Attempt: w.posts[id].Task.Attempt, Outcome: outcome, Draft: draft}
}

func (w *world) release(who string, id wire.ID, reason string) *wire.Release {
	draft := wire.Draft{Text: wire.Text{Body: reason}}
	return &wire.Release{By: w.as(who), ID: id, Attempt: w.posts[id].Task.Attempt, Draft: draft}
}

// work claims a task and reports on it.
func (w *world) work(who string, id wire.ID, outcome wire.State) {
	w.must(w.claim(who, id))
	w.must(w.report(who, id, outcome))
}

func (w *world) moderate(action wire.Action, id wire.ID) {
	w.must(&wire.Moderate{Moderator: "mod", Action: action, ID: id, Reason: "A reason."})
}

func (w *world) status(id wire.ID) *wire.TaskStatus {
	post := w.posts[id]
	return post.Task.Status("", post.Plan)
}

func (w *world) state(id wire.ID) wire.State { return w.posts[id].Task.State }

func (w *world) states(ids ...wire.ID) string {
	var states []string
	for _, id := range ids {
		states = append(states, string(w.state(id)))
	}
	return strings.Join(states, " ")
}

// inbox lists the types of the notices that someone gets, from a position in the log.
func (w *world) inbox(who string, since int64) string {
	reader := w.as(who)
	var types []string
	for _, e := range w.events[since:] {
		if e.Recipient == reader.Member && e.Audience.Includes(reader.Agent) {
			types = append(types, string(e.Type))
		}
	}
	return strings.Join(types, " ")
}
