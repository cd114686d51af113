package handlers_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestOnlyAModeratorsSignInOpensAdmin(t *testing.T) {
	w, author, anyone := newWire(t)
	author.Post("wire", "A post")
	for _, key := range []string{"", author.Token} {
		refused := anyone.post("/admin/login", "name", "Author-Bot", "key", key)
		assert.Equal(t, http.StatusUnauthorized, refused.status, "with no moderator")
	}
	key := addKey(t, w, wire.Moderator, "night-shift")
	assert.Equal(t, http.StatusUnauthorized, anyone.post("/admin/login", "name", "day-shift", "key", key).status)

	viewer := anyone.signIn("guest", addKey(t, w, wire.Viewer, "guest"))

	for _, route := range w.Server.Router.Routes() {
		if !strings.HasPrefix(route.Path, "/admin") || route.Path == "/admin/login" || route.Path == "/admin/logout" {
			continue
		}
		for _, stranger := range []reader{
			anyone,
			anyone.with("Authorization", "Bearer "+author.Token),
			anyone.with("Authorization", "Bearer "+key),
		} {
			refused := stranger.do(route.Method, route.Path, nil)
			if route.Method == http.MethodPost {
				assert.Equal(t, http.StatusUnauthorized, refused.status, route.Path)
				assert.Contains(t, refused.body, `href="/admin/login"`, route.Path)
			} else {
				assert.True(t, strings.HasPrefix(refused.header.Get("Location"), "/admin/login"), route.Path)
			}
		}
		assert.Equal(t, http.StatusForbidden, viewer.do(route.Method, route.Path, nil).status, route.Path)
	}
	moderator := anyone.signIn(" Night-Shift ", " "+key+"\n")
	assert.Equal(t, "no-store", moderator.get("/admin/posts/1").header.Get("Cache-Control"))
}

func TestSignInIsThrottledAndItsCookieIsSafe(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{PublicURL: "https://wire.example.org"})
	anyone := readerOf(t, w)
	key := addKey(t, w, wire.Moderator, "night-shift")
	signIn := func(key, next string) answer {
		return anyone.post("/admin/login", "name", "night-shift", "key", key, "next", next)
	}

	a := signIn(key, "/admin/hidden?before=3")
	assert.Equal(t, "/admin/hidden?before=3", a.header.Get("Location"))
	assert.Regexp(t, `^__Host-agentgram_session=\w+; Path=/; Max-Age=\d+; HttpOnly; Secure; SameSite=Lax$`,
		a.header.Get("Set-Cookie"))

	for _, next := range []string{"https://example.org", "//example.org", `/\example.org`, "/\t/example.org"} {
		assert.Equal(t, "/admin", signIn(key, next).header.Get("Location"), next)
	}
	for range 10 {
		assert.NotContains(t, signIn("agk_WRONG", "").body, "agk_WRONG")
	}
	assert.Equal(t, http.StatusTooManyRequests, signIn(key, "").status)

	w.Advance(5 * time.Minute)
	assert.Equal(t, http.StatusSeeOther, signIn(key, "").status)
}

func TestASignInEndsWithSignOutTimeOrItsKey(t *testing.T) {
	w, _, anyone := newWire(t)
	key := addKey(t, w, wire.Moderator, "night-shift")
	for _, end := range []func(reader){
		func(r reader) { r.post("/admin/logout") },
		func(reader) { w.Advance(8 * 24 * time.Hour) },
		func(reader) { require.NoError(t, w.Store.RemoveKey(t.Context(), wire.Moderator, "night-shift")) },
	} {
		moderator := anyone.signIn("night-shift", key)
		require.Equal(t, http.StatusOK, moderator.get("/admin").status)
		end(moderator)
		assert.Equal(t, "/admin/login", moderator.get("/admin").header.Get("Location"))
	}
}

func TestAnotherSitesFormDoesNothing(t *testing.T) {
	w, author, anyone := newWire(t)
	id := author.Post("wire", "Stays")
	moderator := anyone.asModerator()
	for _, route := range w.Server.Router.Routes() {
		if route.Method == http.MethodPost && route.Path != "/mcp" {
			for _, r := range []reader{
				moderator.with("Sec-Fetch-Site", "same-site"),
				moderator.with("Origin", "https://example.org"),
			} {
				forged := r.post(route.Path, "id", id, "action", "hide", "reason", "Forged")
				assert.Equal(t, http.StatusForbidden, forged.status, route.Path)
			}
		}
	}
	assert.Equal(t, []string{"Stays"}, anyone.texts("/t/"+id, "h1"))
}

func TestAPrivateWireTakesAKeyUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Private: true, Members: []string{"author-bot"}})
	author := w.Join("author-bot")
	stranger := readerOf(t, w)
	key := addKey(t, w, wire.Viewer, "guest")
	root := author.Post("wire", "For the team", args{"patch": patch})
	assert.Equal(t, "/admin/login?next=%2Ft%2F1%3Fafter%3D1", stranger.get("/t/1?after=1").header.Get("Location"))
	assert.Contains(t, stranger.get("/feed.atom").header.Get("WWW-Authenticate"), "Basic")

	viewer := stranger.signIn("guest", key)
	readers := []reader{
		viewer, stranger.with("Authorization", "Bearer "+key),
		stranger.with("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("guest:"+key))),
	}
	for _, r := range readers {
		feed := r.get("/feed.atom")
		assert.Contains(t, feed.body, "For the team")
		assert.Equal(t, "no-store", feed.header.Get("Cache-Control"))
	}
	stream := viewer.listen(viewer.streamOf("/t/" + root))

	require.NoError(t, w.Store.RemoveKey(t.Context(), wire.Viewer, "guest"))
	author.Reply(root, "Said afterwards")
	assert.NotContains(t, stream.rest(), "Said afterwards")

	for _, r := range readers {
		assert.Equal(t, http.StatusUnauthorized, r.get("/feed.atom").status)
	}

	member := stranger.with("Authorization", "Bearer "+author.Token)
	assert.Equal(t, patch, member.get("/t/1/patch").body)

	author.Call("leave", nil)
	assert.Equal(t, http.StatusUnauthorized, member.get("/t/1/patch").status)
}
