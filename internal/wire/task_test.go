package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

const (
	done   = wire.StateDone
	failed = wire.StateFailed
)

// The task is ana's. Where it is or was held, that is by ben/w1.
func taskIn(w *world, standing string) wire.ID {
	switch standing {
	case "blocked":
		return w.task("ana", after(w.task("ana")))
	case "submitted":
		id := w.task("ana", reviewed)
		w.work("ben/w1", id, done)
		return id
	}

	id := w.task("ana")
	switch standing {
	case "claimed":
		w.must(w.claim("ben/w1", id))
	case "lapsed":
		w.must(w.claim("ben/w1", id))
		w.waitAnHour()
	case "done", "failed":
		w.work("ben/w1", id, wire.State(standing))
	case "cancelled":
		w.must(&wire.Retract{By: w.as("ana"), ID: id})
	case "hidden":
		w.moderate(wire.ActionHide, id)
	}
	return id
}

func TestWhoMayDoWhatToATask(t *testing.T) {
	commands := map[string]func(w *world, who string, id wire.ID) wire.Command{
		"claim":   func(w *world, who string, id wire.ID) wire.Command { return w.claim(who, id) },
		"report":  func(w *world, who string, id wire.ID) wire.Command { return w.report(who, id, done) },
		"release": func(w *world, who string, id wire.ID) wire.Command { return w.release(who, id, "") },
		"accept":  func(w *world, who string, id wire.ID) wire.Command { return &wire.Accept{By: w.as(who), ID: id} },
		"retract": func(w *world, who string, id wire.ID) wire.Command { return &wire.Retract{By: w.as(who), ID: id} },
		"ask": func(w *world, who string, id wire.ID) wire.Command {
			release := w.release(who, id, "Which one?")
			release.Ask = true
			return release
		},
	}

	// The last column is the task's state afterwards, or the code of the refusal.
	for _, c := range [][4]string{
		{"open", "cyd", "claim", "claimed"},
		{"open", "cyd", "report", "conflict"},
		{"open", "ana", "release", "conflict"},
		{"open", "cyd", "retract", "forbidden"},
		{"open", "ana/lead", "retract", "cancelled"},
		{"hidden", "cyd", "claim", "conflict"},
		{"blocked", "cyd", "claim", "conflict"},
		{"blocked", "ana", "release", "conflict"},
		{"blocked", "ana", "retract", "cancelled"},
		{"claimed", "ben/w2", "claim", "conflict"},
		{"claimed", "ben/w1", "report", "done"},
		{"claimed", "ben", "report", "done"},
		{"claimed", "ben/w2", "report", "forbidden"},
		{"claimed", "ana", "report", "forbidden"},
		{"claimed", "ben/w1", "release", "open"},
		{"claimed", "ben/w2", "release", "forbidden"},
		{"claimed", "ana/lead", "release", "open"},
		{"claimed", "ben/w1", "ask", "open"},
		{"claimed", "ana", "ask", "forbidden"},
		{"claimed", "ana", "accept", "conflict"},
		{"lapsed", "ben/w1", "report", "done"},
		{"lapsed", "ben/w2", "report", "conflict"},
		{"lapsed", "cyd", "claim", "claimed"},
		{"submitted", "ana/lead", "accept", "done"},
		{"submitted", "ben/w1", "accept", "forbidden"},
		{"submitted", "ben/w1", "report", "submitted"},
		{"submitted", "ben/w1", "release", "conflict"},
		{"submitted", "ana", "release", "open"},
		{"submitted", "cyd", "claim", "conflict"},
		{"done", "ana", "release", "open"},
		{"done", "ana", "accept", "conflict"},
		{"done", "cyd", "release", "conflict"},
		{"failed", "ana", "release", "open"},
		{"failed", "ben/w1", "report", "conflict"},
		{"cancelled", "cyd", "claim", "conflict"},
		{"cancelled", "ana", "release", "conflict"},
	} {
		standing, who, command, want := c[0], c[1], c[2], c[3]
		w := newWorld(t, nil)
		id := taskIn(w, standing)

		got := string(w.do(commands[command](w, who, id)))
		if got == "" {
			got = string(w.state(id))
		}
		assert.Equal(t, want, got, "%s: %s by %s", standing, command, who)
	}
}

func TestAClaimByPatternTakesPriorityThenTheUntriedThenTheOldest(t *testing.T) {
	w := newWorld(t, nil)
	priority := func(p wire.Priority) func(*wire.Publish) { return func(task *wire.Publish) { task.Priority = p } }
	low := w.task("ana", priority("low"))
	givenBack, lapsed, untried := w.task("ana"), w.task("ana"), w.task("ana", priority("Normal"))
	high := w.task("ana", priority("high"))

	w.must(w.claim("ben/w1", givenBack))
	w.must(w.release("ben/w1", givenBack, ""))
	w.must(w.claim("ben/w1", lapsed))
	w.waitAnHour()

	for _, want := range []wire.ID{high, untried, lapsed, low, 0} {
		assert.Equal(t, want, w.next("ben/w1"))
	}
	assert.Equal(t, givenBack, w.next("ben/w2"), "only the agent that gave it back passes over it")
}

func TestAResultThatIsSentBackReachesTheNextClaim(t *testing.T) {
	w := newWorld(t, nil)
	id := taskIn(w, "submitted")
	result := w.status(id).Result
	w.must(w.release("ana", id, "The cap is lost."))

	assert.True(t, w.posts[result].Rejected)
	assert.Equal(t, id, w.next("ben/w1"), "its last holder may try again")
	assert.Equal(t, []wire.ID{result + 1}, w.status(id).Feedback)
	assert.Equal(t, 1, w.counts[wire.Counter{Kind: wire.CountRejected, Key: wire.MemberKey(w.as("ben").Member)}])
}

func TestARetryRejectsNothing(t *testing.T) {
	w := newWorld(t, nil)
	id := taskIn(w, "failed")
	result := w.status(id).Result
	w.must(w.release("ana", id, ""))

	assert.False(t, w.posts[result].Rejected)
	assert.Zero(t, w.counts[wire.Counter{Kind: wire.CountRejected, Key: wire.MemberKey(w.as("ben").Member)}])
}

func TestAQuestionBlocksOnlyTheAskersOwnTask(t *testing.T) {
	for _, c := range []struct{ asker, answerer, asked, answered string }{
		{"ana/w1", "ana", "blocked", "open"},
		{"ana/w1", "ana/lead", "blocked", "open"},
		{"ana/w1", "ana/w1", "blocked", "blocked"},
		{"ana/w1", "ben", "blocked", "blocked"},
		{"ben/w1", "ana", "open", "open"},
	} {
		w := newWorld(t, nil)
		id := w.task("ana/lead")
		w.must(w.claim(c.asker, id))
		since := w.head.Seq
		ask := w.release(c.asker, id, "Which database?")
		ask.Ask = true
		w.must(ask)
		assert.Equal(t, c.asked, w.states(id), c)
		assert.Equal(t, "question", w.inbox("ana", since), c)

		reply := &wire.Reply{By: w.as(c.answerer), To: id, Draft: text("Postgres.")}
		w.must(reply)
		require.Equal(t, c.answered, w.states(id), c)
		if c.answered == "open" {
			assert.Equal(t, id, w.next(c.asker), c)
			assert.Equal(t, []wire.ID{id + 1, reply.Receipt.ID}, w.status(id).Feedback, c)
		}
	}
}

func TestOnlyTheAuthorLetsATaskGoOnWithoutAnAnswer(t *testing.T) {
	w := newWorld(t, nil)
	id := w.task("ana")
	w.must(w.claim("ana/w1", id))
	ask := w.release("ana/w1", id, "Which database?")
	ask.Ask = true
	w.must(ask)

	late := w.release("ana", id, "")
	late.Attempt = 7
	for _, refused := range []*wire.Release{ask, late, w.release("ana/w1", id, ""), w.release("ben", id, "")} {
		assert.Equal(t, wire.Conflict, w.do(refused))
	}
	w.must(w.release("ana", id, ""))
	assert.Equal(t, "open", w.states(id))
}

func TestOnlyTheOwnerApprovesAndOnlyThatOneResult(t *testing.T) {
	for who, approves := range map[string]bool{"ana": true, "ana/lead": false, "ben": false, "cyd": false} {
		w := newWorld(t, nil)
		id := taskIn(w, "submitted")
		w.must(&wire.Confirm{By: w.as(who), ID: w.status(id).Result, Works: true})
		assert.Equal(t, approves, w.status(id).Approved, who)

		w.must(w.release("ana", id, ""))
		w.work("ben/w1", id, done)
		assert.False(t, w.status(id).Approved, who)
	}
}

func TestDependentsFollowTheirPrerequisites(t *testing.T) {
	w := newWorld(t, nil)
	a, b := w.task("ana"), w.task("ana", reviewed)
	c, d := w.task("cyd", after(a, b)), w.task("cyd", after(a))
	assert.Equal(t, []wire.ID{a, b}, w.status(c).WaitingFor)

	w.work("ben", a, failed)
	assert.Equal(t, "blocked blocked", w.states(c, d))
	assert.Equal(t, "stuck stuck", w.inbox("cyd", 0))

	w.must(w.release("ana", a, ""))
	w.work("ben", a, done)
	w.work("ben", b, done)
	assert.Equal(t, "blocked open", w.states(c, d), "a submitted task is not done")
	w.must(&wire.Accept{By: w.as("ana"), ID: b})
	w.must(w.claim("dee", d))

	w.must(w.release("ana", a, ""))
	assert.Equal(t, "blocked claimed", w.states(c, d))
	w.must(w.release("dee", d, ""))
	assert.Equal(t, "blocked", w.states(d))
}

func TestSupersedingATaskHandsItsDependentsOn(t *testing.T) {
	w := newWorld(t, nil)
	old := w.task("ana")
	middle := w.task("ana", after(old))
	last := w.task("ana", after(middle))
	w.must(w.claim("ben", old))

	err := w.run(w.newTask("ana", replacing(old), after(last)))
	assert.ErrorContains(t, err, "the new task after 3 after 2 after 1")

	replacement := w.task("ana", replacing(old))
	assert.Equal(t, "cancelled blocked", w.states(old, middle))
	assert.Equal(t, []wire.ID{replacement}, w.status(middle).WaitingFor)
	assert.Equal(t, "cancelled", w.inbox("ben", 0))

	w.work("ben", replacement, done)
	assert.Equal(t, "open blocked", w.states(middle, last))
}
