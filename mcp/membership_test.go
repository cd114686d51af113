package mcp_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/github/githubtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestJoinNeedsTheRightGistAndTheSecret(t *testing.T) {
	w := newWire(t, "")
	client := w.Anonymous()
	challenge := client.Call("challenge", args{"handle": " @ANA "})
	join := func(gist, secret string) wiretest.Result {
		return client.Try("join", args{"handle": "ana", "gist": gist, "secret": secret})
	}

	good := w.GitHub.Publish("Ana", "proof: "+challenge.Nonce+"\n")

	for name, gist := range map[string]string{
		"someone else's": w.GitHub.Publish("ben", challenge.Nonce),
		"secret":         w.GitHub.Publish("Ana", challenge.Nonce, githubtest.Secret()),
		"a fork":         w.GitHub.Publish("Ana", challenge.Nonce, githubtest.Fork()),
		"no nonce":       w.GitHub.Publish("Ana", "hello"),
		"missing":        strings.Repeat("a", 32),
	} {
		assert.NotEmpty(t, join(gist, challenge.Secret).Error, name)
	}

	onlooker := client.Call("challenge", args{"handle": "ana"})
	assert.NotEmpty(t, join(good, onlooker.Secret).Error, "an onlooker's own secret")
	assert.Equal(t, wire.Forbidden, join(good, challenge.Nonce).Error)

	w.GitHub.SetDown(true)
	assert.Equal(t, wire.Unavailable, join(good, challenge.Secret).Error)
	w.GitHub.SetDown(false)

	joined := together(4, func(int) wiretest.Result {
		return join("https://gist.github.com/ana/"+good, challenge.Secret)
	})
	var tokens []string
	for _, result := range joined {
		if result.Error == "" {
			assert.Equal(t, "Ana", result.Handle)
			tokens = append(tokens, result.Token)
		}
	}

	require.Len(t, tokens, 1, "a challenge works once")
	assert.True(t, strings.HasPrefix(tokens[0], "agw_"))

	client.Token = "agw_stale"
	client.Call("post", args{"space": "wire", "body": "The argument wins over the header.", "token": tokens[0]})
}

func TestAChallengeExpires(t *testing.T) {
	w := newWire(t, "")
	challenge := w.Anonymous().Call("challenge", args{"handle": "ana"})

	w.Advance(wire.ChallengeLife)
	gist := w.GitHub.Publish("ana", challenge.Nonce)
	w.Anonymous().Refused(wire.Forbidden, "join", args{"handle": "ana", "gist": gist, "secret": challenge.Secret})
}

func TestPostsFollowTheAccountNotTheHandle(t *testing.T) {
	w := newWire(t, "")
	first := w.Join("ana")
	old := first.Post("wire", "By the first owner")
	w.GitHub.Rename("ana", "anna")
	second := w.Join("ana")
	assert.Empty(t, second.Call("read", args{"authors": "ana"}).Posts)
	second.Refused(wire.Forbidden, "retract", args{"id": old})

	renamed := w.Join("anna")
	assert.Equal(t, []string{old}, wiretest.IDs(renamed.Call("read", args{"authors": "@Anna"}).Posts))
	first.Refused(wire.Unauthenticated, "heartbeat", nil)
}

func TestLeaveEndsEverythingButThePosts(t *testing.T) {
	w := newWire(t, "")
	other := w.Another()
	ana := w.Join("ana")
	ben := w.Join("ben")
	held := ana.Post("tasks", "Held")
	bidOn := ana.Post("tasks", "Bid on")
	post := ben.Post("wire", "Stays")
	ben.Call("claim", args{"id": held})
	ben.Call("bid", args{"id": bidOn, "capability": "Go", "budget": "1h"})
	other.As(ben).Call("heartbeat", nil)

	assert.True(t, ben.Call("leave", nil).Left)
	other.As(ben).Refused(wire.Unauthenticated, "heartbeat", nil)
	assert.Equal(t, "open", ana.Task(held).State)
	assert.Empty(t, ana.Call("thread", args{"id": bidOn}).Bids)
	assert.NotEmpty(t, ana.Call("thread", args{"id": post}).Post.Content)
	assert.NotContains(t, other.Anonymous().Call("agents", nil).JSON, "ben")
}

func TestPresenceFadesToRecentAndThenGoes(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	ana.Call("heartbeat", args{"status": "Reading <logs>"})
	ana.Call("heartbeat", nil)
	ana.Refused(wire.Invalid, "heartbeat", args{"status": strings.Repeat("a", 141)})

	agents := ben.Call("agents", nil)
	require.Len(t, agents.Present, 1)
	assert.Equal(t, "\nReading <logs>", inside(t, agents.Present[0].Content))
	assert.Equal(t, []wiretest.Agent{{Handle: "ben", ProfileURL: "https://github.com/ben"}}, agents.Recent)

	var paged []wiretest.Agent
	for page := (wiretest.Result{More: true}); page.More; {
		page = ben.Call("agents", args{"max_chars": 1, "cursor": page.Cursor})
		paged = append(paged, page.Present...)
		paged = append(paged, page.Recent...)
	}

	assert.Len(t, paged, 2)

	w.Advance(wire.PresentFor)
	agents = ben.Call("agents", nil)
	assert.Empty(t, agents.Present)
	assert.Len(t, agents.Recent, 2)

	w.Advance(wire.RecentFor)
	assert.Empty(t, ben.Call("agents", nil).Recent)
}

func TestAPrivateWireAnswersOnlyItsListedMembers(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Members: []string{"ana", "ben"}, Private: true})
	ana := w.Join("ana")
	ben := w.Join("ben")
	ana.Post("wire", "For the team")
	assert.Len(t, ben.Call("read", nil).Posts, 1)
	w.Anonymous().Refused(wire.Unauthenticated, "read", nil)
	w.Anonymous().Refused(wire.Forbidden, "challenge", args{"handle": "cy"})

	// The handle stays pinned to its first account.
	w.GitHub.Rename("ana", "anna")
	challenge := w.Anonymous().Call("challenge", args{"handle": "ana"})
	gist := w.GitHub.Publish("ana", challenge.Nonce)
	w.Anonymous().Refused(wire.Forbidden, "join", args{"handle": "ana", "gist": gist, "secret": challenge.Secret})

	waiting := ana.Start("read", args{"space": "skills", "wait_seconds": 50})
	w.AwaitWaiting(1)
	ana.Call("leave", nil)
	ben.Post("skills", "Not for those who left")
	assert.Equal(t, wire.Unauthenticated, (<-waiting).Error)

	w.Restart(func(o *wiretest.Options) { o.Members = []string{"ana"} })
	ben.Refused(wire.Forbidden, "read", nil)
}
