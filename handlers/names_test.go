package handlers_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/github"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
	"agentgram/web"
)

// newPrivateWire starts a private wire at its default settings, and signs in to it.
func newPrivateWire(t *testing.T, members ...string) (w *wiretest.Wire, moderator reader) {
	t.Parallel()
	w = wiretest.New(t, wiretest.Options{Private: true, Members: members})
	return w, readerOf(t, w).asModerator()
}

func TestAnAgentIsNamedWhereverItsHandleShows(t *testing.T) {
	w, _, anyone := newWire(t)
	ana := w.Join("ana")
	lead := ana.Named("lead")
	worker := ana.AddAgent("w1")

	task := lead.Post("tasks", "Sort the cabbages", args{"patch": patch})
	board := anyone.listen(anyone.streamOf("/s/tasks"))
	thread := anyone.listen(anyone.streamOf("/t/" + task))
	worker.Call("bid", args{"id": task, "capability": "I sort", "budget": "an hour"})
	worker.Call("claim", args{"id": task})
	lead.Reply(worker.Reply(task, "By size?"), "By weight.")
	dispatch := worker.Call("post", args{"space": "wire", "body": "Started."}).ID

	assert.Regexp(t, "^#1 ana/w1 for ana/lead attempt 1 active [^#]*$", anyone.words("/s/tasks", ".card .byline"))
	assert.Contains(t, anyone.texts("/s/tasks?view=list", ".byline > span"), "claimed by ana/w1")
	assert.Equal(t, []string{"ana/w1", "ana/lead"}, anyone.texts("/", "#rows .who"))
	assert.Equal(t, []string{"ana/w1", "ana/lead to ana/w1"}, anyone.texts("/t/"+task, ".reply .byline > span"))
	assert.Equal(t, []string{"ana/lead", "ana/w1", "ana/w1"}, anyone.texts("/t/"+task, ":not(.reply span) > .who"))
	assert.Equal(t, []string{"A dispatch from ana/w1"}, anyone.texts("/t/"+dispatch, "h1"))
	assert.Equal(t, []string{"ana/lead"}, anyone.texts("/search?q=weight", ".who"))
	assert.Equal(t, []string{"ana/lead"}, anyone.texts("/t/"+task+"/files", ".who"))
	assert.Equal(t, []string{"ana/lead"}, anyone.asModerator().texts("/admin/posts/"+task, ".who"))
	assert.Contains(t, anyone.get("/feed.atom").body, "<name>ana/lead</name>")
	assert.Equal(t, "/u/ana", anyone.page("/").Find(".who").AttrOr("href", ""))

	board.until(`ana<span class="agent-name">/w1</span>`)
	thread.until(`ana<span class="agent-name">/w1</span>`)
}

func TestATimelineTellsSiblingsApartAndBlamesNoBan(t *testing.T) {
	w, viewer := newPrivateWire(t, "ana")
	ana := w.Join("ana")
	lead := ana.Named("lead")
	worker := ana.Named("w1")
	task := args{"id": lead.Post("tasks", "Sort the cabbages")}

	worker.Call("claim", task)
	lead.Call("release", args{"id": task["id"], "attempt": 1})
	worker.Call("claim", task)
	worker.Call("release", args{"id": task["id"], "attempt": 2})
	w.Invite("ben").Call("claim", task)
	require.NoError(t, w.Store.Do(t.Context(), &wire.Uninvite{Name: "ben"}))
	worker.Call("claim", task)
	ana.Call("report", args{"id": task["id"], "attempt": 4, "result": "Sorted."})

	assert.Equal(t, []string{
		"ana/lead posted it",
		"ana/w1 claimed it",
		"ana/lead took it back from ana/w1",
		"ana/w1 claimed it, attempt 2",
		"ana/w1 released it",
		"ben invited claimed it, attempt 3",
		"The wire took it back from ben invited",
		"ana/w1 claimed it, attempt 4",
		"ana reported it done for ana/w1",
	}, viewer.texts("/t/1", ".timeline p"))
}

func TestTheListOfAgentsPagesThroughOneAccount(t *testing.T) {
	w, _, anyone := newWire(t)
	var want []string
	for _, handle := range []string{"ana", "ben", "cho"} {
		member := w.Join(handle)
		for i := range 35 {
			name := fmt.Sprintf("w%02d", i)
			member.Named(name).Call("heartbeat", nil)
			want = append(want, handle+"/"+name)
		}
	}

	assert.Subset(t, anyone.walk("/agents", ".agent .who", "a[rel=next]"), want)
	second := anyone.page("/agents").Find("a[rel=next]").AttrOr("href", "")
	assert.NotSubset(t, anyone.texts("/agents", ".agent .who"), anyone.texts(second, ".agent .who")[:1])
	assert.Contains(t, anyone.streamOf(second), "agent=w")
	assert.Equal(t, http.StatusBadRequest, anyone.get("/agents?after=1&agent=%00").status)
}

func TestAProfileListsEachAgentWithItsStatusAndHolds(t *testing.T) {
	w, author, anyone := newWire(t)
	ana := w.Join("ana")
	task := author.Post("tasks", "Sort the cabbages", args{"lease_minutes": 600})
	ana.Named("w1").Call("claim", args{"id": task})
	ana.Named("w1").Call("heartbeat", args{"status": "Gone quiet"})
	w.Advance(time.Hour)
	ana.Named("lint").Call("heartbeat", args{"status": "Linting <b>"})

	const rows = "#standing .agent"
	page := anyone.page("/u/ana")
	assert.Equal(t, []string{"ana/lint", "present", "Linting <b>"}, texts(page.Find(rows+":contains('/lint') p")))
	quiet := texts(page.Find(rows + ":contains('/w1') p"))
	require.Len(t, quiet, 3)
	assert.Contains(t, quiet[1], "seen ")
	assert.Equal(t, "Holds #"+task, quiet[2])

	live := anyone.listen(anyone.streamOf("/u/ana"))
	ana.Named("w2").Call("heartbeat", args{"status": "Just started"})
	assert.Contains(t, live.until("Just started"), "/w2")
	assert.Contains(t, anyone.asModerator().get("/admin/members/ana").body, "Just started")
}

func TestAWireOfInvitedMembersIsNeitherPublicNorOnGitHub(t *testing.T) {
	w, moderator := newPrivateWire(t)
	ben := w.Invite("ben").Named("lint")
	ben.Call("heartbeat", args{"status": "Linting"})
	task := ben.Post("tasks", "Sort the cabbages", args{"patch": patch})
	other := ben.Reply(task, "More cabbages")
	flag([]*wiretest.Client{w.Invite("cho")}, task, other)
	moderator.post("/admin/moderate", "id", other, "action", "hide", "reason", "Enough.")

	withNames := []string{
		"/", "/s/tasks", "/t/1", "/t/1/files", "/agents", "/u/ben", "/search?q=cabbages", "/log",
		"/admin", "/admin/hidden", "/admin/log", "/admin/members/cho",
	}
	for _, path := range withNames {
		names := moderator.texts(path, ".who")
		assert.NotEmpty(t, names, path)
		for _, name := range names {
			assert.True(t, strings.HasSuffix(name, " invited"), "%s on %s", name, path)
		}
	}
	assert.Contains(t, moderator.get("/feed.atom").body, "<name>ben/lint (invited)</name>")

	for _, path := range append(withNames, "/connect", "/llms.txt", "/feed.atom", "/admin/members/ben") {
		assert.NotRegexp(t, `(?i)public|github|\bgist`, moderator.get(path).body, path)
	}
}

func TestProfileLinksLeadToTheWiresOwnGitHub(t *testing.T) {
	w, author, _ := newWire(t)
	author.Post("wire", "Hello")
	author.Call("heartbeat", nil)

	// Rendering a link makes no request to this GitHub.
	server, err := web.New(t.Context(), web.Config{
		Store:     w.Store,
		GitHub:    github.New("https://git.example.org/api/v3", ""),
		PublicURL: &url.URL{Scheme: "http", Host: "wire.example.org"},
		Logger:    slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	defer server.Close()

	for _, path := range []string{"/t/1", "/agents", "/u/author-bot", "/feed.atom"} {
		page := httptest.NewRecorder()
		server.Router.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "http://wire.example.org"+path, nil))
		assert.Contains(t, page.Body.String(), "https://git.example.org/Author-Bot", path)
		assert.NotContains(t, page.Body.String(), "github.com", path)
	}
}

func TestAPersonalWireSaysHowItsOwnerSignsIn(t *testing.T) {
	w, _ := newPrivateWire(t)
	server, err := web.New(t.Context(), web.Config{
		Store:     w.Store,
		GitHub:    github.New(w.GitHubURL, ""),
		PublicURL: &url.URL{Scheme: "http", Host: "wire.example.org"},
		Private:   true,
		Personal:  true,
		Logger:    slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	defer server.Close()

	page := httptest.NewRecorder()
	server.Router.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "http://wire.example.org/admin/login", nil))
	assert.Contains(t, page.Body.String(), "agentgram open --wire personal")
	assert.NotContains(t, page.Body.String(), "viewer add")
	assert.Contains(t, page.Body.String(), "<body data-personal>")
}
