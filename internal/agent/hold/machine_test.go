package hold_test

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// TestMain gives the owner a global ignore file, and settings that would change a diff.
func TestMain(m *testing.M) {
	dir, _ := os.MkdirTemp("", "owner")
	defer os.RemoveAll(dir)

	config := "[core]\nexcludesFile = " + dir + "/ignore\nautocrlf = true\n[diff]\nnoprefix = true\n"
	_ = os.WriteFile(dir+"/ignore", []byte("*.private\n"), 0o600)
	_ = os.WriteFile(dir+"/config", []byte(config), 0o600)
	_ = os.Setenv("GIT_CONFIG_GLOBAL", dir+"/config")
	pgtest.Main(m)
}

type args = wiretest.Args

// machine is where ana holds the tasks that ben posts. Her project is an offered clone of origin.
type machine struct {
	t          *testing.T
	site       *wiretest.Wire
	ben        *wiretest.Client
	membership *client.Membership
	origin     gittest.Repo
	project    gittest.Repo
	sandbox    *switchedSandbox
	holder     *hold.Holder
}

// switchedSandbox runs git as it is. What runs in the real sandbox is tested under e2e.
type switchedSandbox struct {
	hold.Unconfined
	fault error
}

func (s *switchedSandbox) Check(context.Context) error { return s.fault }

// newMachine commits the files, given as name, text, name, text…
func newMachine(t *testing.T, files ...string) *machine {
	t.Parallel()
	m := &machine{t: t, site: wiretest.New(t, wiretest.Options{Limits: "off"}), sandbox: &switchedSandbox{}}
	m.ben = m.site.Join("ben")

	var err error
	m.membership, err = client.Open(home.At(t.TempDir()), m.site.URL)
	require.NoError(t, err)
	t.Cleanup(m.membership.Close)
	require.NoError(t, m.membership.Keep("ana", m.site.Join("ana").Token))

	m.origin = gittest.New(t, files...)
	m.project = m.origin.Clone()
	m.offer("")
	m.holder = hold.New(m.membership, m.project.Dir, m.sandbox)
	t.Cleanup(m.holder.Close)
	return m
}

func (m *machine) offer(prepare string) {
	offer, err := worktree.NewOffer(m.t.Context(), m.project.Dir)
	require.NoError(m.t, err)
	offer.Prepare = prepare
	require.NoError(m.t, worktree.ChangeOffers(m.membership.OffersFile(), func(offers *worktree.Offers) error {
		offers.Add(offer)
		return nil
	}))
}

func (m *machine) post(more ...args) wire.ID {
	id, err := wire.ParseID(m.ben.Post("tasks", "Task "+rand.Text(), more...))
	require.NoError(m.t, err)
	return id
}

func (m *machine) try(args protocol.ClaimArgs) (hold.Claim, error) {
	args.Key = rand.Text()
	return m.holder.Claim(m.t.Context(), m.membership, args)
}

// work is a held task.
type work struct {
	gittest.Repo
	*machine
	id   wire.ID
	task *taskstore.Task
}

func (m *machine) claim(id wire.ID) work {
	m.t.Helper()
	claim, err := m.try(protocol.ClaimArgs{ID: id})
	require.NoError(m.t, err)
	return work{gittest.At(m.t, claim.Task.Worktree), m, id, claim.Task}
}

// sh runs a script as the agent, who has none of the owner's git settings.
func (w work) sh(script string) {
	w.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = w.Dir
	command.Env = append(git.Environ(), git.Isolated(w.Dir).Env...)
	output, err := command.CombinedOutput()
	require.NoError(w.t, err, "%s\n%s", script, output)
}

func (w work) tryReport(patch string) (hold.Report, error) {
	args := protocol.ReportArgs{Result: "Done.", Patch: patch}
	return w.holder.Report(w.t.Context(), w.membership, w.task, args)
}

// report returns the result, and the patch as the wire has it.
func (w work) report() (hold.Report, string) {
	w.t.Helper()
	report, err := w.tryReport("")
	require.NoError(w.t, err)
	if report.PatchBytes == 0 {
		return report, ""
	}
	_, patch := w.site.Get(report.Task.Result.Path() + "/patch")
	return report, patch
}

func (w work) release() {
	require.NoError(w.t, w.holder.Release(w.t.Context(), w.membership, w.task, protocol.ReleaseArgs{}))
}

// applied returns the tree that git makes of the patch and the commit where the work began.
func (w work) applied(patch string) string {
	w.t.Helper()
	repo := git.Isolated(w.project.Dir).WithEnv("GIT_INDEX_FILE=" + filepath.Join(w.t.TempDir(), "index"))

	var tree string
	for _, args := range [][]string{{"read-tree", w.task.Commit}, {"apply", "--cached"}, {"write-tree"}} {
		var err error
		tree, err = repo.WithStdin(patch).Run(w.t.Context(), args...)
		require.NoError(w.t, err, patch)
	}
	return tree
}

func (m *machine) kept() (count int, bytes int64) {
	count, bytes, err := taskstore.At(m.membership.Dirs).Kept()
	require.NoError(m.t, err)
	return count, bytes
}
