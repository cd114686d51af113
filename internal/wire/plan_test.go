package wire_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/wire"
)

// newPlan is ana's plan for a repository. Each step is written "name", or "name<one,other" with what it comes after.
// A "!" at the end gives it another title.
func (w *world) newPlan(steps ...string) *wire.Plan {
	plan := &wire.Plan{By: w.as("ana"), Workers: []string{"ben"}, Draft: text("What every step should know.")}
	plan.Tags = []string{"go"}
	plan.Repo = "ana/shop"
	plan.Base = "0123abc"
	for _, written := range steps {
		written, changed := strings.CutSuffix(written, "!")
		name, after, _ := strings.Cut(written, "<")
		step := wire.PlanStep{Name: name, After: strings.FieldsFunc(after, func(r rune) bool { return r == ',' })}
		step.Title = fmt.Sprint(name, " ", changed)
		plan.Steps = append(plan.Steps, step)
	}
	return plan
}

func (w *world) plan(steps ...string) (wire.ID, map[string]wire.ID) { return w.revise(0, steps...) }

func (w *world) revise(id wire.ID, steps ...string) (wire.ID, map[string]wire.ID) {
	plan := w.newPlan(steps...)
	plan.ID = id
	w.must(plan)
	return plan.Receipt.ID, plan.StepIDs
}

// accept accepts a result as if it had been merged onto the series' end.
func (w *world) accept(id wire.ID) *wire.Accept {
	return &wire.Accept{By: w.as("ana/land"), ID: id, Onto: new(w.posts[w.posts[id].Plan].Task.SeriesLength)}
}

func (w *world) land(id wire.ID) {
	w.work("ana/w1", id, done)
	w.must(w.accept(id))
}

func TestABadPlanStoresNothing(t *testing.T) {
	for steps, want := range map[string]string{
		"":            "1 to 200",
		"a a":         "Two steps are called a",
		"a b<c":       "no step of that name",
		"a<c b<a c<b": "a after c after b after a",
		"a<a":         "a after a",
		"a b:c":       "In step 2",
		"a b c d":     "the limit is 3 an hour",
	} {
		w := newWorld(t, wire.Limits{wire.LimitSteps: 3})
		assert.ErrorContains(t, w.run(w.newPlan(strings.Fields(steps)...)), want)
		assert.Empty(t, w.posts)
	}
}

func TestAStepWithASeriesIsWonOnlyByThoseWhoAskForIt(t *testing.T) {
	for name, c := range map[string]struct {
		who   string
		claim wire.Claim
		wins  bool
	}{
		"by tag":             {"ana", wire.Claim{Filter: wire.Filter{Tags: []string{"go"}}}, false},
		"by author":          {"ana", wire.Claim{Filter: wire.Filter{Authors: []string{"ana"}}}, false},
		"by plan":            {"ana", wire.Claim{Plan: 1}, true},
		"by repository":      {"ben", wire.Claim{Repos: []string{"git@github.com:Ana/shop.git"}}, true},
		"another repository": {"ana", wire.Claim{Plan: 1, Repos: []string{"ana/other"}}, false},
		"not a worker":       {"cyd", wire.Claim{Plan: 1}, false},
	} {
		w := newWorld(t, nil)
		plan, steps := w.plan("a")
		c.claim.By = w.as(c.who)
		w.must(&c.claim)
		assert.Equal(t, c.wins, c.claim.Won == steps["a"], name)
		assert.Equal(t, wire.Forbidden, w.do(w.claim("ana", plan)))
	}
}

func TestEachPatchOfASeriesAppliesOnTheOneBefore(t *testing.T) {
	w := newWorld(t, nil)
	plan, s := w.plan("a", "b", "c<a,b")
	w.work("ana/w1", s["a"], done)
	w.work("ana/w2", s["b"], done)

	first := &wire.Accept{By: w.as("ana"), ID: s["a"]}
	w.must(first)
	w.must(first)
	assert.Equal(t, wire.Conflict, w.do(&wire.Accept{By: w.as("ana"), ID: s["b"]}))
	w.must(w.accept(s["b"]))

	w.work("ana/w1", s["c"], done)
	assert.Equal(t, 2, w.status(s["c"]).Onto)
	unchanged := w.accept(s["c"])
	unchanged.Patch = wire.NoPatch
	w.must(unchanged)
	assert.Len(t, w.series, 2)
	assert.Equal(t, "done", w.states(plan))

	assert.Equal(t, wire.Conflict, w.do(w.release("ana", s["a"], "")))
	assert.Equal(t, wire.Conflict, w.do(&wire.Retract{By: w.as("ana"), ID: s["a"]}))
	assert.Equal(t, wire.Conflict, w.do(w.newTask("ana", replacing(s["a"]))))
}

func TestAStepThatKeepsGoingWrongIsGivenUp(t *testing.T) {
	fail := func(w *world, who string, id wire.ID) { w.work(who, id, failed) }
	sendBack := func(conflict bool) func(*world, string, wire.ID) {
		return func(w *world, who string, id wire.ID) {
			w.work(who, id, done)
			release := w.release("ana/land", id, "It is red.")
			release.Conflict = conflict
			w.must(release)
		}
	}

	for name, c := range map[string]struct {
		who    string
		wrong  func(*world, string, wire.ID)
		times  int
		state  string
		claims wire.Code
	}{
		"failed":                  {"ana/w1", fail, 3, "failed", wire.Conflict},
		"sent back":               {"ana/w1", sendBack(false), 3, "failed", wire.Conflict},
		"conflicts":               {"ana/w1", sendBack(true), 10, "failed", wire.Conflict},
		"another account's fails": {"ben/w1", fail, 3, "open", wire.Forbidden},
	} {
		w := newWorld(t, nil)
		_, s := w.plan("a")
		for range c.times {
			require.Equal(t, "open", w.states(s["a"]), name)
			c.wrong(w, c.who, s["a"])
		}
		assert.Equal(t, c.state, w.states(s["a"]), name)
		assert.Equal(t, c.claims, w.do(w.claim(c.who, s["a"])), name)

		if c.state == "failed" {
			w.must(w.release("ana", s["a"], ""))
			c.wrong(w, c.who, s["a"])
			assert.Equal(t, "open", w.states(s["a"]), "a retry resets the count")
		}
	}
}

func TestAnotherAccountWaitsForTheAnswerToItsQuestionOnAStep(t *testing.T) {
	w := newWorld(t, nil)
	_, s := w.plan("a")
	w.must(w.claim("ben/w1", s["a"]))
	ask := w.release("ben/w1", s["a"], "Which database?")
	ask.Ask = true
	w.must(ask)
	assert.Equal(t, "open", w.states(s["a"]))
	assert.Equal(t, wire.Conflict, w.do(w.claim("ben/w2", s["a"])))

	w.must(&wire.Reply{By: w.as("ana"), To: s["a"], Draft: text("Postgres.")})
	w.must(w.claim("ben/w2", s["a"]))
}

func TestARevisionKeepsWhatIsUnchangedOrLanded(t *testing.T) {
	w := newWorld(t, nil)
	plan, old := w.plan("landed", "same<changed", "changed", "gone", "broken")
	w.land(old["landed"])
	for range wire.MaxFailures {
		w.work("ana/w1", old["broken"], failed)
	}

	_, s := w.revise(plan, "same<changed", "changed!", "broken", "new<landed")
	assert.Equal(t, []wire.ID{old["same"], old["broken"]}, []wire.ID{s["same"], s["broken"]})
	assert.Equal(t, "done cancelled cancelled", w.states(old["landed"], old["changed"], old["gone"]))
	assert.Equal(t, "blocked open open open", w.states(s["same"], s["changed"], s["broken"], s["new"]))
	assert.Equal(t, []wire.ID{s["changed"]}, w.status(s["same"]).WaitingFor)

	before := w.head
	w.revise(plan, "same<changed", "changed!", "broken", "new<landed")
	assert.Equal(t, before, w.head, "the same revision again changes nothing")

	w.must(&wire.Retract{By: w.as("ana"), ID: s["changed"]})
	assert.Equal(t, "cancelled", w.states(s["same"]))
	w.land(s["broken"])
	w.land(s["new"])
	assert.Equal(t, "done", w.states(plan))
}

func TestOnlyAModeratorStopsASeries(t *testing.T) {
	w := newWorld(t, nil)
	plan, s := w.plan("a", "b<a")
	w.work("ben", s["a"], done)
	w.must(w.accept(s["a"]))
	result := w.status(s["a"]).Result

	w.must(&wire.Retract{By: w.as("ben"), ID: result})
	w.must(&wire.Ban{Moderator: "mod", Members: []wire.MemberID{w.as("ben").Member}, Sweep: true, Reason: "Spam."})
	assert.Equal(t, "done open", w.states(s["a"], s["b"]))

	w.moderate(wire.ActionHide, result)
	assert.Equal(t, "blocked", w.states(s["b"]))
	assert.Equal(t, []wire.ID{result}, w.status(plan).WaitingFor)
	w.moderate(wire.ActionRestore, result)
	assert.Equal(t, "open", w.states(s["b"]))
}

func TestAPlanDoesNotGoOnWithoutItsTextAndCheck(t *testing.T) {
	w := newWorld(t, nil)
	plan, s := w.plan("a")
	reviseText := func(body string) wire.ID {
		revision := w.newPlan("a")
		revision.ID = plan
		revision.Body = body
		w.must(revision)
		return w.status(plan).RevisedText
	}

	text := reviseText("Second.")
	assert.Equal(t, wire.Conflict, w.do(&wire.Retract{By: w.as("ana"), ID: text}))
	w.moderate(wire.ActionHide, text)
	assert.Equal(t, []wire.ID{text}, w.status(s["a"]).WaitingFor)

	reviseText("Third.")
	assert.Equal(t, "open", w.states(s["a"]))
	w.must(&wire.Retract{By: w.as("ana"), ID: text})
}

func randomSteps(t *rapid.T) []string {
	var steps []string
	for i := range rapid.IntRange(1, 7).Draw(t, "steps") {
		written := fmt.Sprint("s", i, "<")
		for earlier := range i {
			if rapid.IntRange(0, 2).Draw(t, "link") == 0 {
				written += fmt.Sprint("s", earlier, ",")
			}
		}
		steps = append(steps, written+rapid.SampledFrom([]string{"", "", "!"}).Draw(t, "title"))
	}
	return steps
}

// randomAct does one thing to a plan. Most of what it tries is refused, which must change nothing.
func randomAct(t *rapid.T, w *world, plan wire.ID) {
	id := rapid.SampledFrom(w.status(plan).Steps).Draw(t, "step")
	who := rapid.SampledFrom([]string{"ana/w1", "ben"}).Draw(t, "who")
	release := w.release(rapid.SampledFrom([]string{who, "ana"}).Draw(t, "releaser"), id, "Why.")

	switch rapid.IntRange(0, 24).Draw(t, "act") {
	case 0:
		w.do(&wire.Retract{By: w.as("ana"), ID: id})
	case 1:
		revision := w.newPlan(randomSteps(t)...)
		revision.ID = plan
		w.do(revision)
	case 2:
		w.do(w.newTask("ana", replacing(id), func(p *wire.Publish) {
			p.Repo = "ana/shop"
			p.Base = "0123abc"
		}))
	case 3:
		action := rapid.SampledFrom([]wire.Action{wire.ActionHide, wire.ActionRestore}).Draw(t, "action")
		post := rapid.SampledFrom([]wire.ID{plan, id, max(id, w.status(id).Result)}).Draw(t, "post")
		w.do(&wire.Moderate{Moderator: "mod", Action: action, ID: post, Reason: "A reason."})
	case 4:
		w.waitAnHour()
	case 5:
		release.Ask = true
		w.do(release)
	case 6:
		release.Conflict = rapid.Bool().Draw(t, "conflict")
		w.do(release)
	case 7:
		w.do(&wire.Reply{By: w.as("ana"), To: id, Draft: text(fmt.Sprint("Answer ", w.head.Seq))})
	case 8, 9:
		w.do(w.claim(who, id))
		w.do(w.report(who, id, failed))
	case 10, 11, 12:
		w.do(&wire.Claim{By: w.as(who), Plan: plan})
	default:
		w.do(w.claim(who, id))
		w.do(w.report(who, id, done))
		w.do(w.accept(id))
	}
}

// needsSomething reports whether a step can go on by itself, or shows what its owner has to do.
func needsSomething(w *world, id wire.ID) bool {
	switch status := w.status(id); status.State {
	case wire.StateDone, wire.StateCancelled:
		return false
	case wire.StateBlocked:
		return slices.ContainsFunc(status.WaitingFor, func(cause wire.ID) bool {
			post := w.posts[cause]
			return cause == status.Question || post.Hidden() || needsSomething(w, cause)
		})
	}
	return true
}

func TestNoStepStartsEarlyAndNoPlanIsStuckInSilence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, nil)
		plan, _ := w.plan(randomSteps(t)...)

		for range 25 {
			randomAct(t, w, plan)

			unfinished := 0
			for _, id := range w.status(plan).Steps {
				step := w.status(id)
				if step.State == wire.StateCancelled {
					continue
				}
				if step.State != wire.StateBlocked {
					for _, prerequisite := range step.After {
						require.True(t, w.status(prerequisite).Landed(), "step %d is %s too early", id, step.State)
					}
				}
				if step.State != wire.StateDone {
					unfinished++
					require.True(t, needsSomething(w, id), "step %d waits for %v in vain", id, step.WaitingFor)
				}
			}
			require.Equal(t, unfinished == 0, w.state(plan) == wire.StateDone)
		}

		landed := map[wire.ID]bool{}
		for i, entry := range w.series {
			require.Equal(t, i+1, entry.Position)
			require.False(t, landed[entry.Step], "step %d has landed twice", entry.Step)
			require.True(t, w.status(entry.Step).Landed())
			landed[entry.Step] = true
		}
	})
}
