package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func newPersonalWire(t *testing.T) (w *wiretest.Wire, author *wiretest.Client, key string) {
	w = wiretest.New(t, wiretest.Options{Private: true, Personal: true, Members: []string{"author-bot"}})
	return w, w.Join("author-bot"), addKey(t, w, wire.Viewer, "owner")
}

func (r reader) newLink(key string) string {
	made := r.with("Authorization", "Bearer "+key).post("/enter")
	require.Equal(r.t, http.StatusOK, made.status)
	return made.body
}

func TestASignInLinkOutlastsAPreviewAndWorksOnce(t *testing.T) {
	t.Parallel()
	w, author, key := newPersonalWire(t)
	author.Post("wire", "The plan")
	stranger := readerOf(t, w)
	link := stranger.newLink(key) + "?next=/t/1"

	assert.Empty(t, stranger.get(link).header.Get("Set-Cookie"))
	assert.Equal(t, []string{"Sign in"}, stranger.texts(link, "main button"))
	action := stranger.page(link).Find("main form").AttrOr("action", "")
	assert.Equal(t, http.StatusForbidden, stranger.with("Sec-Fetch-Site", "cross-site").post(action).status)

	pressed := stranger.post(action)
	assert.Equal(t, "/t/1", pressed.header.Get("Location"))
	cookie, _, _ := strings.Cut(pressed.header.Get("Set-Cookie"), ";")
	owner := stranger.with("Cookie", cookie)
	assert.Contains(t, owner.get("/t/1").body, "The plan")
	assert.Equal(t, http.StatusForbidden, owner.get("/admin").status)

	assert.Equal(t, http.StatusUnauthorized, stranger.post(action).status)
	assert.Contains(t, stranger.get(link).body, "has been used")
	assert.Equal(t, "/t/1", owner.get(link).header.Get("Location"))
	assert.Equal(t, "/", stranger.post(stranger.newLink(key)+"?next=//example.org").header.Get("Location"))
}

func TestASignInLinkNeedsAKeyAndEndsWithItOrWithTime(t *testing.T) {
	t.Parallel()
	w, author, key := newPersonalWire(t)
	stranger := readerOf(t, w)
	for _, wrong := range []string{"", author.Token} {
		assert.Equal(t, http.StatusUnauthorized, stranger.with("Authorization", "Bearer "+wrong).post("/enter").status)
	}

	link := stranger.newLink(key)
	assert.ErrorContains(t, w.Store.Policy().Screen("body", w.URL+link), "a sign-in link")
	w.Advance(wire.SignInLinkLife)
	assert.Equal(t, http.StatusUnauthorized, stranger.post(link).status)

	link = stranger.newLink(key)
	require.NoError(t, w.Store.RemoveKey(t.Context(), wire.Viewer, "owner"))
	assert.Equal(t, http.StatusUnauthorized, stranger.post(link).status)
}

func TestCommandsOnAPersonalWiresPagesNameIt(t *testing.T) {
	t.Parallel()
	w, author, key := newPersonalWire(t)
	author.Post("wire", "A change", args{"patch": patch})
	owner := readerOf(t, w).with("Authorization", "Bearer "+key)

	for _, path := range []string{"/t/1", "/t/1/files"} {
		assert.Contains(t, owner.get(path).body, "agentgram apply --wire personal 1", path)
	}
	assert.Contains(t, owner.get("/connect").body, "agentgram call --wire personal ")
	assert.NotContains(t, owner.get("/connect").body, "agentgram setup")
}
