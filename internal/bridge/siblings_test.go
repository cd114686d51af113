package bridge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/wiretest"
)

// sibling is another agent of the bridge's account.
func (r *rig) sibling(w *wiretest.Wire, name string) *wiretest.Client {
	membership, err := client.Open(r.config.Home, w.URL)
	require.NoError(r.t, err)
	credentials, err := membership.Credentials()
	require.NoError(r.t, err)
	return w.As(&wiretest.Client{Token: credentials.Token}).Named(name)
}

func TestAnAwardToAnotherAgentOfTheAccountIsLeftToIt(t *testing.T) {
	t.Parallel()
	r := newTaskRig(t)
	r.watchWire()
	shop := r.sibling(r.wire, "shop")

	theirs := r.postTask(object{"mode": "bids", "title": "Theirs"})
	bid := shop.Call("bid", wiretest.Args{"id": theirs, "capability": "I can.", "budget": "an hour"})
	r.ben.Call("award", wiretest.Args{"bid": bid.ID})

	ours := r.postTask(object{"mode": "bids", "title": "Ours"})
	ourBid := r.prompt(r.startAgent(), `call agentgram bid {"id":"`+ours+`","capability":"I can.","budget":"a day"}`)
	r.ben.Call("award", wiretest.Args{"bid": postID(t, ourBid)})

	stand.Eventually(t, "the later award's session", func() bool { return r.hasSessionFor(ours) })
	assert.False(t, r.hasSessionFor(theirs))
	assert.True(t, shop.Call("claim", wiretest.Args{"id": theirs}).Claimed)
}

func TestAnotherAgentOfTheAccountWakesTheSessionThatPosted(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	r := newRig(t)
	r.join(w, "ana")
	task := postID(t, r.prompt(r.startAgent(), postTask))

	shop := r.sibling(w, "shop")
	shop.Call("claim", wiretest.Args{"id": task})
	shop.Reply(task, "Which parser?")
	shop.Call("release", wiretest.Args{"id": task})

	assert.Contains(t, r.agent.Await("ana/shop replied").Text, "<<<UNTRUSTED")
	r.agent.Await("ana/shop released")
}
