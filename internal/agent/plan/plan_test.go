package plan_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/plan"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const twoSteps = "# Shop\ncheck: make\n## Cart\nAdd it.\n## Till\nAdd it.\n"

// owner has an offered repository, and reaches a wire through a proxy that can lose one tool's calls.
type owner struct {
	t          *testing.T
	wire       *wiretest.Wire
	ana        *wiretest.Client
	membership *client.Membership
	dir        string
	loss       atomic.Pointer[loss]
}

type loss struct {
	tool    string
	arrives bool // only the answer is lost
}

func newOwner(t *testing.T) *owner {
	t.Parallel()
	o := &owner{t: t, wire: wiretest.New(t, wiretest.Options{Limits: "off"}), dir: t.TempDir()}
	o.ana = o.wire.Join("ana")
	proxy := httptest.NewServer(http.HandlerFunc(o.forward))
	t.Cleanup(proxy.Close)

	var err error
	o.membership, err = client.Open(home.At(t.TempDir()), proxy.URL)
	require.NoError(t, err)
	t.Cleanup(o.membership.Close)
	require.NoError(t, o.membership.Keep("ana", o.ana.Token))

	o.git("init", "--quiet", "--initial-branch=main")
	o.commit()
	offer, err := worktree.NewOffer(t.Context(), o.dir)
	require.NoError(t, err)
	require.NoError(t, home.Write(o.membership.OffersFile(), &worktree.Offers{List: []worktree.Offer{offer}}))
	return o
}

func (o *owner) forward(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	target, _ := url.Parse(o.wire.URL)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}

	lost := o.loss.Load()
	if lost == nil || !bytes.Contains(body, []byte(`"name":"`+lost.tool+`"`)) {
		proxy.ServeHTTP(w, r)
		return
	}
	if lost.arrives {
		proxy.ServeHTTP(httptest.NewRecorder(), r)
	}
	w.WriteHeader(http.StatusBadGateway)
}

func (o *owner) git(args ...string) string {
	output, err := git.Isolated(o.dir).WithEnv(git.Member{Handle: "ana"}.Identity()...).Run(o.t.Context(), args...)
	require.NoError(o.t, err)
	return output
}

func (o *owner) commit() string {
	o.git("commit", "--quiet", "--allow-empty", "--message=Work")
	return o.git("rev-parse", "HEAD")
}

func (o *owner) read(name, text string) *plan.File {
	path := filepath.Join(o.dir, name)
	require.NoError(o.t, os.WriteFile(path, []byte(text), 0o600))
	file, err := plan.Read(o.t.Context(), path, o.dir)
	require.NoError(o.t, err)
	return file
}

func (o *owner) try(text string, options plan.Options) (plan.Posted, error) {
	return o.read("plan.md", text).Post(o.t.Context(), o.membership, options)
}

func (o *owner) post(text string, options plan.Options) plan.Posted {
	posted, err := o.try(text, options)
	require.NoError(o.t, err)
	return posted
}

func (o *owner) cutShort(lost loss, text string, options plan.Options) {
	o.loss.Store(&lost)
	_, err := o.try(text, options)
	require.Error(o.t, err)
	o.loss.Store(nil)
}

// plans lists the plans on the wire that are not cancelled.
func (o *owner) plans() (ids []string) {
	for _, post := range o.ana.Call("read", wiretest.Args{"space": "tasks", "limit": 100, "max_chars": 99999}).Posts {
		if post.Task.Mode == "plan" && post.Task.State != "cancelled" {
			ids = append(ids, post.ID)
		}
	}
	return ids
}

func TestARerunKeepsThePlanAndItsBaseAndRevisesIt(t *testing.T) {
	o := newOwner(t)
	first := o.post(twoSteps+"## Receipt\n## Logo\n", plan.Options{})
	assert.Equal(t, o.git("rev-parse", "HEAD"), first.Base)
	cart := wiretest.Args{"id": first.Steps["cart"].String()}
	o.ana.Call("claim", cart)
	o.ana.Call("report", wiretest.Args{"id": cart["id"], "result": "Done."})
	o.ana.Call("accept", cart)

	assert.Empty(t, o.post(twoSteps+"## Receipt\n## Logo\n", plan.Options{}).TooLate)

	o.commit()
	second := o.post(strings.ReplaceAll(twoSteps, "Add it.", "Add it well.")+"## Receipt\n## Bags\n", plan.Options{})
	assert.Equal(t, first.ID, second.ID)
	assert.Equal(t, first.Base, second.Base)
	assert.Equal(t, first.Steps["receipt"], second.Steps["receipt"])
	assert.Contains(t, second.String(), "1 done already, 1 added, 1 replaced, 1 cancelled")
	assert.Contains(t, second.String(), "have no effect: cart. Put a correction in a new step.")

	known, err := o.read("plan.md", twoSteps).Known(t.Context(), o.membership)
	require.NoError(t, err)
	assert.Equal(t, first.ID, known.ID)
	assert.Equal(t, first.Base, known.Base)
}

func TestAnotherFileANewStartAndACancelledPlanEachGetANewPlan(t *testing.T) {
	o := newOwner(t)
	first := o.post(twoSteps, plan.Options{})
	other, err := o.read("other.md", twoSteps).Post(t.Context(), o.membership, plan.Options{})
	require.NoError(t, err)

	head := o.commit()
	again := o.post(twoSteps, plan.Options{New: true})
	assert.Equal(t, head, again.Base)
	assert.Equal(t, first.ID, again.Cancelled)
	replaced := o.ana.Call("thread", wiretest.Args{"id": first.ID.String()}).Post
	assert.False(t, replaced.Retracted)
	assert.Equal(t, again.ID.String(), replaced.SupersededBy)
	assert.ElementsMatch(t, []string{other.ID.String(), again.ID.String()}, o.plans())

	o.ana.Call("retract", wiretest.Args{"id": again.ID.String()})
	assert.Greater(t, o.post(twoSteps, plan.Options{}).ID, again.ID)
}

func TestAPostThatIsCutShortNeverLeavesTwoPlans(t *testing.T) {
	for name, lost := range map[string]loss{
		"the call":        {"plan", false},
		"its answer":      {"plan", true},
		"what comes next": {"thread", false},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOwner(t)
			base := o.git("rev-parse", "HEAD")
			o.cutShort(lost, twoSteps, plan.Options{})
			o.cutShort(lost, twoSteps+"## Logo\n", plan.Options{})

			o.commit()
			o.wire.Jump(3 * 24 * time.Hour)
			posted := o.post(twoSteps+"## Bags\n", plan.Options{})
			assert.Equal(t, []string{posted.ID.String()}, o.plans())
			assert.Equal(t, base, posted.Base)
			assert.Len(t, posted.Steps, 3)
			assert.Contains(t, posted.Steps, "bags")

			o.cutShort(lost, twoSteps, plan.Options{New: true})
			head := o.commit()
			posted = o.post(twoSteps, plan.Options{New: true})
			assert.Equal(t, []string{posted.ID.String()}, o.plans())
			assert.Equal(t, head, posted.Base)
		})
	}
}

func TestPostsAtOnceMakeOnePlan(t *testing.T) {
	o := newOwner(t)
	file := o.read("plan.md", twoSteps)

	var posters sync.WaitGroup
	for range 4 {
		posters.Go(func() {
			_, err := file.Post(t.Context(), o.membership, plan.Options{})
			assert.NoError(t, err)
		})
	}
	posters.Wait()
	assert.Len(t, o.plans(), 1)
}

func TestWhatCannotBePostedSaysWhyAndChangesNothing(t *testing.T) {
	o := newOwner(t)
	first := o.post(twoSteps, plan.Options{})
	anew := plan.Options{New: true}

	_, err := o.try(twoSteps+"## Long\n"+strings.Repeat("é", 4001), anew)
	assert.Regexp(t, `(?s)plan.md:7: the step long has 4001 characters.*takes 4000.*--limits body=64000`, err)

	_, err = o.try(twoSteps+"## Leak\n"+o.ana.Token, anew)
	assert.ErrorContains(t, err, "plan.md:7: ")
	assert.NotContains(t, err.Error(), o.ana.Token)

	o.git("switch", "--quiet", "--create", "private")
	o.commit()
	_, err = o.try(twoSteps, anew)
	assert.ErrorContains(t, err, "not among those that are offered")

	require.NoError(t, os.Remove(o.membership.OffersFile()))
	_, err = o.try(twoSteps, anew)
	assert.ErrorContains(t, err, "agentgram offer")

	assert.Equal(t, first.ID, o.post(twoSteps, plan.Options{}).ID)
	assert.Len(t, o.plans(), 1)
}

func TestTheOutlineShowsTheOrderAndNoControlCharacter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.md")
	require.NoError(t, os.WriteFile(path, []byte(twoSteps+"## Ring\x1b[2J\n"), 0o600))
	file, err := plan.Read(t.Context(), path, filepath.Dir(path))
	require.NoError(t, err)

	assert.Regexp(
		t,
		`(?s)^Shop\ncheck: make\n.*\n2 +till +cart +Till\n.*3 steps in 3 rounds.*run in order`,
		file.Outline(),
	)
	assert.NotContains(t, file.Outline(), "\x1b")
}
