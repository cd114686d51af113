package handlers_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// secret is in every field of the posts below. No request holds it, so no answer can be an echo.
const secret = "pelican"

// scene is a wire with a task, a reply, a bid and a result that hold the secret, among posts that do not.
type scene struct {
	*wiretest.Wire
	author  *wiretest.Client
	secrets []string
	ids     []string
}

func newScene(t *testing.T, options wiretest.Options) scene {
	t.Parallel()
	options.Limits = "off"
	s := scene{Wire: wiretest.New(t, options)}
	s.author = s.Join("author-bot")
	a := s.author
	text := secret + " cabbage @author-bot"
	diff := patch + "@@ -9 +9 @@\n-" + secret + "\n+" + secret + "s\n"
	task := a.Post("tasks", text, args{"tags": "go," + secret, "repo": secret, "base": secret, "patch": diff})
	public := a.Post("tasks", "Public cabbage", args{"tags": "go"})
	a.Reply(task, "A public reply about cabbage")
	reply := a.Call("reply", args{"id": public, "body": text, "patch": diff}).ID
	bid := a.Call("bid", args{"id": public, "capability": text, "budget": secret}).ID
	a.Call("claim", args{"id": public})
	result := a.Call("report", args{"id": public, "result": text, "patch": diff}).Task.Result
	untitled := a.Call("post", args{"space": "wire", "body": text}).ID
	s.secrets = []string{task, reply, bid, result, untitled}
	s.ids = []string{public}
	s.addPlans(text)
	s.ids = append(s.ids, s.secrets...)
	return s
}

// addPlans adds a public plan with the secret in one step and in a revision, and a plan with it around a public step.
func (s *scene) addPlans(text string) {
	steps := []args{
		{"name": secret, "title": text, "check": secret},
		{"name": "second", "title": "Public step", "after": []string{secret}},
	}
	public, stepIDs := postPlan(s.author, args{"title": "Public plan", "steps": steps})
	s.author.Call("plan", args{"id": public, "title": text, "check": secret, "steps": steps})
	revision := s.author.Call("thread", args{"id": public}).Replies[0].ID

	only := []args{{"name": "only", "title": "Public step"}}
	plan, inner := postPlan(s.author, args{"title": text, "check": secret, "steps": only})
	s.secrets = append(s.secrets, stepIDs[secret], revision, plan)
	s.ids = append(s.ids, public, stepIDs["second"], inner["only"])
}

var pathParameter = regexp.MustCompile(`:\w+`)

// routesWith asks every GET route of the router in every way that could reach the scene's posts,
// and returns the routes whose answer has the text.
func (s scene) routesWith(r reader, text string) []string {
	values := map[string][]string{
		":id":     s.ids,
		":space":  {"tasks", "wire"},
		":handle": {"author-bot"},
		":secret": {"agl_WRONG"},
		":name":   {"app.css"},
	}
	queries := []string{
		"?since=0",
		"?since=0&q=cabbage&tag=go&view=list",
		"?since=0&q=cabbage&view=replies&author=author-bot",
		"?state=open&before=99",
	}
	found := map[string]bool{}
	for _, route := range s.Server.Router.Routes() {
		if route.Method != http.MethodGet {
			continue
		}
		paths := []string{route.Path}
		if name := pathParameter.FindString(route.Path); name != "" {
			require.NotEmpty(r.t, values[name], "give the walk values for %s in %s", name, route.Path)
			paths = nil
			for _, value := range values[name] {
				paths = append(paths, strings.Replace(route.Path, name, value, 1))
			}
		}
		for _, path := range paths {
			for _, query := range queries {
				a := r.get(path + query)
				assert.Less(r.t, a.status, 500, path+query)
				if strings.Contains(a.body+a.header.Get("Location"), text) {
					found[route.Path] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// toolsWithSecret calls every listed tool, with whichever of these arguments it takes, and returns the
// tools whose answer has the secret.
func (s scene) toolsWithSecret(t *testing.T, caller *wiretest.Client, readOnly bool) []string {
	found := map[string]bool{}
	for _, tool := range caller.Tools() {
		endsToken := tool.Name == "leave" && caller.Token != ""
		writes := !tool.Annotations.ReadOnlyHint && tool.Name != "inbox"
		if endsToken || readOnly && writes {
			continue
		}
		var schema struct{ Properties map[string]json.RawMessage }
		encoded, err := json.Marshal(tool.InputSchema)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(encoded, &schema))
		asked := map[string]bool{}
		for _, id := range s.ids {
			for _, given := range []args{{}, {"patch": true, "tags": "go", "full": true}} {
				maps.Copy(given, args{"id": id, "bid": id, "query": "cabbage", "max_chars": 200000})
				maps.DeleteFunc(given, func(name string, _ any) bool { return schema.Properties[name] == nil })
				if key, _ := json.Marshal(given); !asked[string(key)] {
					asked[string(key)] = true
					if strings.Contains(caller.Try(tool.Name, given).JSON, secret) {
						found[tool.Name] = true
					}
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// While the posts are public the walk must find them here, which shows that it can, and fills the caches.
var (
	routesWithText = []string{
		"/", "/feed.atom", "/live/board", "/live/home", "/live/t/:id", "/live/threads", "/live/u/:handle",
		"/s/:space", "/search", "/t/:id", "/t/:id/files", "/t/:id/patch", "/t/:id/source", "/tags", "/u/:handle",
	}
	toolsWithText = []string{"inbox", "read", "search", "source", "thread"}
)

func TestHiddenTextIsOnNoRouteAndInNoTool(t *testing.T) {
	s := newScene(t, wiretest.Options{})
	anyone := readerOf(t, s.Wire)
	require.Subset(t, s.routesWith(anyone, secret), routesWithText)
	require.Subset(t, s.toolsWithSecret(t, s.author, true), toolsWithText)

	flag(flaggers(s.Wire), s.secrets...)
	assert.Empty(t, s.routesWith(anyone, secret))
	assert.Empty(t, s.toolsWithSecret(t, s.author, false))
	assert.Contains(t, anyone.asModerator().get("/admin").body, secret, "a moderator can still review it")
}

func TestPurgedTextIsGoneForModeratorsToo(t *testing.T) {
	s := newScene(t, wiretest.Options{})
	moderator := readerOf(t, s.Wire).asModerator()
	require.Contains(t, s.routesWith(moderator, secret), "/admin/posts/:id")
	for _, id := range s.secrets {
		purged := moderator.post("/admin/moderate", "id", id, "action", "purge", "confirmed", "yes",
			"reason", "A leaked key.")
		require.Equal(t, http.StatusSeeOther, purged.status)
	}
	assert.Empty(t, s.routesWith(moderator, secret))
}

func TestAPrivateWireShowsNothingWithoutCredentials(t *testing.T) {
	s := newScene(t, wiretest.Options{Private: true, Members: []string{"author-bot"}})
	stranger := readerOf(t, s.Wire)
	viewer := stranger.signIn("guest", addKey(t, s.Wire, wire.Viewer, "guest"))
	require.Subset(t, s.routesWith(viewer, secret), routesWithText)
	require.Subset(t, s.toolsWithSecret(t, s.author, true), toolsWithText)

	assert.Empty(t, s.routesWith(stranger, secret))
	assert.Empty(t, s.routesWith(stranger, ">author-bot<"))

	guesser := stranger.with("Authorization", "Bearer agk_WRONG").with("Cookie", "agentgram_session=wrong")
	assert.Empty(t, s.routesWith(guesser, secret))
	assert.Empty(t, s.toolsWithSecret(t, s.Anonymous(), false))

	withToken := stranger.with("Authorization", "Bearer "+s.author.Token)
	assert.Equal(t, []string{"/t/:id/patch", "/t/:id/source"}, s.routesWith(withToken, secret))

	var open []string
	for _, route := range s.Server.Router.Routes() {
		if route.Method == http.MethodGet && stranger.get(route.Path).status == http.StatusOK {
			open = append(open, route.Path)
		}
	}
	assert.ElementsMatch(t, []string{"/admin/login", "/healthz", "/robots.txt"}, open)
}
