//go:build e2e

package land_test

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/land"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// team is a private wire with one plan of ana's, and her machine, whose repository has no remote.
type team struct {
	*machine
	t      *testing.T
	site   *wiretest.Wire
	tokens map[string]string
	base   string
	args   protocol.PlanArgs
	plan   protocol.PlanResult
	events []land.Event
}

// machine is a home folder and a clone.
type machine struct {
	gittest.Repo
	team    *team
	account *client.Membership
	agent   *client.Membership
	holder  *hold.Holder
}

// newTeam commits the files, given as name, text, name, text…
func newTeam(t *testing.T, files ...string) *team {
	t.Parallel()
	site := wiretest.New(t, wiretest.Options{Private: true, Limits: "off"})
	tm := &team{t: t, site: site, tokens: map[string]string{}}

	repo := gittest.New(t, files...)
	tm.base = repo.Git("rev-parse", "HEAD")
	tm.machine = tm.join("ana", repo)
	tm.offerBase("")
	return tm
}

func (tm *team) offerBase(prepare string) worktree.Offer {
	offer, err := worktree.OfferCommit(tm.t.Context(), tm.account.OffersFile(), tm.Dir, tm.base, prepare)
	require.NoError(tm.t, err)
	return offer
}

func (tm *team) join(handle string, repo gittest.Repo) *machine {
	if tm.tokens[handle] == "" {
		tm.tokens[handle] = tm.site.Invite(handle).Token
	}
	dir, err := filepath.EvalSymlinks(tm.t.TempDir())
	require.NoError(tm.t, err)

	m := &machine{Repo: repo, team: tm}
	m.account, err = client.Open(home.At(dir), tm.site.URL)
	require.NoError(tm.t, err)
	require.NoError(tm.t, m.account.Keep(handle, tm.tokens[handle]))
	m.agent, err = m.account.As("w1")
	require.NoError(tm.t, err)
	m.holder = hold.New(m.agent, repo.Dir, runnerFor(m.account))

	tm.t.Cleanup(m.account.Close)
	tm.t.Cleanup(m.agent.Close)
	tm.t.Cleanup(m.holder.Close)
	return m
}

// elsewhere is another machine, with an offered clone of ana's repository.
func (tm *team) elsewhere(handle string) *machine {
	m := tm.join(handle, tm.Clone())
	offer, err := worktree.NewOffer(tm.t.Context(), m.Dir)
	require.NoError(tm.t, err)
	require.NoError(tm.t, worktree.ChangeOffers(m.account.OffersFile(), func(offers *worktree.Offers) error {
		offers.Add(offer)
		return nil
	}))
	return m
}

// post posts or revises the plan. A step is its name, and then the names that it comes after.
func (tm *team) post(check string, steps ...string) {
	tm.args.Steps = nil
	for _, step := range steps {
		names := strings.Fields(step)
		given := protocol.PlanStep{Name: names[0], Title: "Do " + names[0], After: names[1:]}
		tm.args.Steps = append(tm.args.Steps, given)
	}
	tm.args.Check = check
	tm.send()
}

func (tm *team) send() {
	tm.args.ID = tm.plan.ID
	tm.args.Title = "A feature"
	tm.args.Repo = tm.Dir
	tm.args.Base = tm.base
	tm.args.Workers = []string{"anyone"}

	var err error
	tm.plan, err = protocol.PlanTool.Call(tm.t.Context(), tm.account, tm.args)
	require.NoError(tm.t, err)
}

func (tm *team) step(name string) protocol.Task {
	thread, err := protocol.ReadThread(tm.t.Context(), tm.account, tm.plan.Steps[name])
	require.NoError(tm.t, err)
	return *thread.Post.Task
}

func (tm *team) branch() string { return "agentgram/plan-" + tm.plan.ID.String() }

func (tm *team) subjects() []string {
	return strings.Split(tm.Git("log", "--reverse", "--format=%s", tm.base+".."+tm.branch()), "\n")
}

func (m *machine) lander(options land.Options) land.Lander {
	return land.Lander{
		Membership: m.account,
		Runner:     runnerFor(m.account),
		Project:    m.Dir,
		Plan:       m.team.plan.ID,
		Options:    options,
	}
}

func (tm *team) land() land.Summary { return tm.landWith(land.Options{}) }

func (tm *team) landWith(options land.Options) land.Summary {
	tm.t.Helper()
	lander := tm.lander(options)
	lander.OnEvent = func(event land.Event) { tm.events = append(tm.events, event) }

	summary, err := lander.Run(tm.t.Context())
	require.NoError(tm.t, err)
	return summary
}

// follow starts a lander. next waits for an event of a kind, and end for the lander to return.
func (tm *team) follow(options land.Options) (next func(land.EventKind) land.Event, end func() land.Summary) {
	events := make(chan land.Event, 1000)
	lander := tm.lander(options)
	lander.OnEvent = func(event land.Event) { events <- event }

	var summary land.Summary
	var err error
	go func() {
		defer close(events)
		summary, err = lander.Run(tm.t.Context())
	}()

	next = func(kind land.EventKind) land.Event {
		for event := range events {
			if event.Kind == kind {
				return event
			}
		}
		require.Failf(tm.t, "the lander has ended", "with no event %q: %v\n%v", kind, err, summary.Needs)
		return land.Event{}
	}
	end = func() land.Summary {
		for range events {
		}
		require.NoError(tm.t, err)
		return summary
	}
	return next, end
}

// answer runs the command that a need gives.
func (tm *team) answer(need land.Need) {
	words, found := strings.CutPrefix(need.Command, "agentgram call --wire "+tm.site.URL+" ")
	require.True(tm.t, found, need.Command)

	plain, quoted, _ := strings.Cut(words, "'")
	args := strings.Fields(plain)
	args[len(args)-1] += strings.TrimSuffix(quoted, "'")
	values, err := protocol.ParseWords(args[1:], nil)
	require.NoError(tm.t, err)
	require.NoError(tm.t, tm.account.CallWords(tm.t.Context(), args[0], values, io.Discard))
}

// shared is a folder that every check may write, so that a test can count runs and flip outcomes.
func (tm *team) shared() string {
	dir, err := filepath.EvalSymlinks(tm.t.TempDir())
	require.NoError(tm.t, err)
	require.NoError(tm.t, home.Write(confine.ConfigPath(tm.account.Dirs), &confine.Config{Write: []string{dir}}))
	return dir
}

// work is a held step.
type work struct {
	gittest.Repo
	hold.Claim
	on *machine
}

func (m *machine) claim(name string) work {
	m.team.t.Helper()
	args := protocol.ClaimArgs{ID: m.team.plan.Steps[name], Key: rand.Text()}
	claim, err := m.holder.Claim(m.team.t.Context(), m.agent, args)
	require.NoError(m.team.t, err)
	return work{Repo: gittest.At(m.team.t, claim.Task.Worktree), Claim: claim, on: m}
}

func (w work) write(files ...string) work {
	for i := 0; i < len(files); i += 2 {
		w.Write(files[i], files[i+1])
	}
	return w
}

func (w work) report() hold.Report { return w.reportAs(protocol.ReportArgs{Result: "It is done."}) }

func (w work) reportAs(args protocol.ReportArgs) hold.Report {
	w.on.team.t.Helper()
	report, err := w.on.holder.Report(context.Background(), w.on.agent, w.Task, args)
	require.NoError(w.on.team.t, err)
	return report
}

func (w work) release(args protocol.ReleaseArgs) {
	require.NoError(w.on.team.t, w.on.holder.Release(context.Background(), w.on.agent, w.Task, args))
}

// submit reports a patch as a worker that has no worktree would.
func (m *machine) submit(name, patch string) {
	t := m.team.t
	id := m.team.plan.Steps[name]
	won, err := protocol.ClaimTool.Call(t.Context(), m.agent, protocol.ClaimArgs{ID: id})
	require.NoError(t, err)

	args := protocol.ReportArgs{ID: id, Attempt: won.Post.Task.Attempt, Result: "Done.", Patch: patch}
	_, err = protocol.ReportTool.Call(t.Context(), m.agent, args)
	require.NoError(t, err)
}

// adds is a patch that adds a file of one line.
func adds(name, line string) string {
	return "--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+" + line + "\n"
}

func (tm *team) requireState(name string, state wire.State) {
	tm.t.Helper()
	require.Equal(tm.t, state, tm.step(name).State, "%v", tm.events)
}

func readOrEmpty(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
