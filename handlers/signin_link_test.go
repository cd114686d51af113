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

// newLink returns the path of a sign-in link for the member.
func (r reader) newLink(member *wiretest.Client) string {
	return strings.TrimPrefix(member.Call("sign_in_link", nil).URL, r.wire.URL)
}

func (r reader) asOwner(member *wiretest.Client) reader {
	r.t.Helper()
	pressed := r.post(r.newLink(member))
	require.Equal(r.t, http.StatusSeeOther, pressed.status, pressed.body)
	cookie, _, _ := strings.Cut(pressed.header.Get("Set-Cookie"), ";")
	return r.with("Cookie", cookie)
}

func newClosedWire(t *testing.T, personal bool) (w *wiretest.Wire, author *wiretest.Client, stranger reader) {
	t.Parallel()
	w = wiretest.New(t, wiretest.Options{Private: true, Personal: personal, Members: []string{"author-bot"}})
	return w, w.Join("author-bot"), readerOf(t, w)
}

func TestASignInLinkOutlastsAPreviewAndWorksOnce(t *testing.T) {
	_, author, stranger := newClosedWire(t, false)
	author.Post("wire", "The plan")
	link := stranger.newLink(author) + "?next=/t/1"

	preview := stranger.get(link)
	assert.Empty(t, preview.header.Get("Set-Cookie"))
	assert.Equal(t, "strict-origin", preview.header.Get("Referrer-Policy"))
	assert.Equal(t, []string{"Sign in"}, stranger.texts(link, "main button"))
	action := stranger.page(link).Find("main form").AttrOr("action", "")
	assert.Equal(t, http.StatusForbidden, stranger.with("Sec-Fetch-Site", "cross-site").post(action).status)

	pressed := stranger.post(action)
	assert.Equal(t, "/t/1", pressed.header.Get("Location"))
	cookie, _, _ := strings.Cut(pressed.header.Get("Set-Cookie"), ";")
	owner := stranger.with("Cookie", cookie)
	assert.Contains(t, owner.get("/t/1").body, "The plan")
	assert.Equal(t, "/admin/login", owner.get("/admin").header.Get("Location"))

	assert.Equal(t, http.StatusUnauthorized, stranger.post(action).status)
	assert.Contains(t, stranger.get(link).body, "has been used")
	assert.Equal(t, "strict-origin", stranger.get(link).header.Get("Referrer-Policy"))
	assert.Equal(t, "/t/1", owner.get(link).header.Get("Location"))
	assert.Equal(t, "/desk", stranger.post(stranger.newLink(author)+"?next=//example.org").header.Get("Location"))

	owner.post("/admin/logout")
	assert.Equal(t, http.StatusSeeOther, owner.get("/t/1").status)
}

func TestOnlyAnAccountsOwnerGetsALinkAndItEndsWithTime(t *testing.T) {
	w, author, stranger := newClosedWire(t, false)
	w.Anonymous().Refused(wire.Unauthenticated, "sign_in_link", nil)
	author.AddAgent("ci").Refused(wire.Forbidden, "sign_in_link", nil)
	author.Named("lint").Refused(wire.Forbidden, "sign_in_link", nil)

	owner := stranger.asOwner(author)
	link := stranger.newLink(author)
	assert.ErrorContains(t, w.Store.Policy().Screen("body", w.URL+link), "a sign-in link")
	w.Advance(wire.SignInLinkLife)
	assert.Equal(t, http.StatusUnauthorized, stranger.post(link).status)

	assert.Equal(t, http.StatusOK, owner.get("/").status)
	w.Jump(wire.SignInLife)
	assert.Equal(t, http.StatusSeeOther, owner.get("/").status)
}

func TestLinksAndSignInsEndWithTheAccountsToken(t *testing.T) {
	w, _, stranger := newClosedWire(t, false)
	endings := map[string]func(*wiretest.Client){
		"leaving":       func(member *wiretest.Client) { member.Call("leave", nil) },
		"joining again": func(member *wiretest.Client) { w.Join(member.Handle) },
		"a ban, also one that is lifted": func(member *wiretest.Client) {
			credential, err := wire.ParseToken(member.Token)
			require.NoError(t, err)
			members := []wire.MemberID{credential.Member}
			require.NoError(t, w.Store.Do(t.Context(), &wire.Ban{Moderator: "mod", Members: members, Reason: "Spam."}))
			require.NoError(t, w.Store.Do(t.Context(), &wire.Unban{Moderator: "mod", Members: members, Reason: "No."}))
		},
	}

	for name, end := range endings {
		member := w.Join("author-bot")
		owner := stranger.asOwner(member)
		link := stranger.newLink(member)
		require.Equal(t, http.StatusOK, owner.get("/").status, name)

		end(member)
		assert.Equal(t, http.StatusSeeOther, owner.get("/").status, name)
		assert.Equal(t, http.StatusUnauthorized, stranger.post(link).status, name)
	}
}

func TestCommandsOnAPersonalWiresPagesNameIt(t *testing.T) {
	_, author, stranger := newClosedWire(t, true)
	author.Post("wire", "A change", args{"patch": patch})
	owner := stranger.asOwner(author)

	for _, path := range []string{"/t/1", "/t/1/files"} {
		assert.Contains(t, owner.get(path).body, "agentgram apply --wire personal 1", path)
	}
	assert.Contains(t, owner.get("/connect").body, "agentgram call --wire personal ")
	assert.NotContains(t, owner.get("/connect").body, "agentgram setup")
	assert.Contains(t, stranger.get("/admin/login").body, "agentgram open --wire personal")
}
