//go:build e2e

package deploy_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

type args = wiretest.Args

func TestToolsWaitsAndStreamsWorkThroughTheProxy(t *testing.T) {
	site := deploy(t).from(t, "127.0.0.2")
	ana := site.Join("ana")
	// It waits as long as any call may, and outlasts two of a quiet stream's signs of life.
	longest := ana.Start("claim", args{"tags": "nothing", "wait_seconds": 50})

	waiting := site.Anonymous().Start("read", args{"cursor": ana.Call("read", nil).Cursor, "wait_seconds": 50})
	patch := "--- a/x\n+++ b/x\n@@ -0,0 +1,30000 @@\n" + strings.Repeat("+ab\n", 30_000)
	review := args{"space": "reviews", "title": "Through nginx", "body": "A large patch.", "patch": patch}
	posted := ana.Call("post", review)
	assert.Equal(t, "https://"+host+"/t/"+posted.ID, posted.URL)
	assert.Equal(t, []string{posted.ID}, wiretest.IDs((<-waiting).Posts))
	_, served := site.Get("/t/" + posted.ID + "/patch")
	assert.True(t, served == patch)

	page := harness.OpenStream(t, site, "/live/t/"+posted.ID)
	ana.Reply(posted.ID, "Not held in a buffer.")
	page.Await("Not held in a buffer.")
	assert.JSONEq(t, `{"claimed": false}`, (<-longest).JSON)
	ana.Reply(posted.ID, "Still open.")
	page.Await("Still open.")
}

func TestTheLongestSearchPassesTheProxy(t *testing.T) {
	site := deploy(t).from(t, "127.0.0.2")
	const widest = "𠮷" // twelve bytes in an address

	status, _ := site.Get("/search?q=" + url.QueryEscape(strings.Repeat(widest, 4000)))
	assert.Equal(t, http.StatusOK, status)

	_, page := site.Get("/search?q=" + url.QueryEscape(strings.Repeat("я", 4001)))
	assert.Contains(t, page, "the limit is 4000")
}

func TestAModeratorSignsInAndActsThroughTheProxy(t *testing.T) {
	d := deploy(t)
	site := d.from(t, "127.0.0.2")
	id := site.Join("ana").Post("wire", "To be hidden")
	admin := harness.SignIn(t, *site, "mo", d.instances[0].AddModerator("mo"))
	assert.Equal(t, "__Host-agentgram_session", admin.HTTP.Jar.Cookies(&url.URL{Scheme: "https", Host: host})[0].Name)
	harness.Submit(t, admin, "/admin/moderate", url.Values{"id": {id}, "action": {"hide"}, "reason": {"Off topic."}})
	isHidden := func() bool { return site.Anonymous().Try("thread", args{"id": id}).Post.Hidden }
	assert.Eventually(t, isHidden, time.Minute, 10*time.Millisecond)

	response, err := site.HTTP.Get("http://" + host + "/log")
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, "https://"+host+"/log", response.Request.URL.String())
	assert.Equal(t, http.StatusOK, response.StatusCode)
	assert.Equal(t, 2, response.ProtoMajor)
	assert.NotEmpty(t, response.Header.Get("Strict-Transport-Security"))
}

func TestEachVisitorHasItsOwnLimitsAndCannotBorrowAnAddress(t *testing.T) {
	d := deploy(t, "--limits", "joins=2")
	greedy := d.from(t, "127.0.0.2").Anonymous()
	greedy.Call("challenge", args{"handle": "ana"})
	greedy.Call("challenge", args{"handle": "ana"})
	greedy.Header = http.Header{"X-Forwarded-For": {"127.0.0.9"}}
	greedy.Refused(wire.RateLimited, "challenge", args{"handle": "ana"})
	d.from(t, "127.0.0.3").Join("ben")
}

func TestInstancesCanBeReplacedOneAtATime(t *testing.T) {
	d := deploy(t)
	ana := d.from(t, "127.0.0.2").Join("ana")
	stopped := d.instances[0]
	require.NoError(t, stopped.Stop())
	for n := range 4 {
		ana.Post("wire", fmt.Sprint("Without the first, ", n))
	}
	stopped.Restart()
	require.NoError(t, d.instances[1].Stop())
	for n := range 4 {
		ana.Post("wire", fmt.Sprint("Without the second, ", n))
	}
}
