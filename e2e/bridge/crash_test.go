//go:build e2e

package bridge_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/session"
)

func TestNothingAcknowledgedIsLostOrRepeatedAcrossKills(t *testing.T) {
	const contacts, each, seed = 10, 200, 6
	m := newMachine(t)
	agent := stand.NewAgent(t)
	m.useAgent("scripted", agent.Command()...)
	m.start()
	m.Endpoint("generic")
	for contact := range contacts {
		id := m.Call("agent_start", object{"adapter": "scripted"})["sessionId"]
		m.Call("binding_set", object{"alias": "default", "source": "ci", "contact_ref": contact, "sessionId": id})
	}

	var current atomic.Pointer[stand.Client]
	var acknowledged, duplicates atomic.Int64
	current.Store(m.Client)
	// deliver tries until it is acknowledged, as a provider does.
	deliver := func(contact, n int) (action string) {
		body := object{
			"source": "ci",
			"from":   fmt.Sprint(contact),
			"text":   fmt.Sprintf("%d/%d", contact, n),
			"id":     fmt.Sprint(n),
		}
		for ; t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			header := stand.Signed("generic", body, time.Now())
			got, err := current.Load().Send(http.MethodPost, "/inbound/generic", header, body)
			if err == nil && got.Status == http.StatusOK {
				return got.Action
			}
		}
		return ""
	}
	var senders sync.WaitGroup
	for contact := range contacts {
		senders.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(contact)))
			for n := range each {
				assert.Contains(t, []string{"routed", "restarted-routed", "duplicate"}, deliver(contact, n))
				acknowledged.Add(1)

				for random.IntN(2) == 0 {
					assert.Equal(t, "duplicate", deliver(contact, random.IntN(n+1)))
					duplicates.Add(1)
				}
				time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
			}
		})
	}

	kills := 0
	random := rand.New(rand.NewPCG(seed, contacts))
	for acknowledged.Load() < contacts*each {
		kills++
		time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
		m.crash()
		current.Store(m.Client)
	}
	senders.Wait()
	stand.Eventually(t, "every queue to empty", func() bool {
		return !slices.ContainsFunc(m.List("agent_list"), func(s object) bool { return s["queued"] != 0.0 })
	})

	next := make([]int, contacts)
	conversations := map[int]string{}
	repeats := 0
	for _, turn := range agent.Journal("turn") {
		text, repeat := strings.CutPrefix(turn.Text, session.RepeatNote+"\n")
		var contact, n int
		_, err := fmt.Sscanf(text, "%d/%d", &contact, &n)
		require.NoError(t, err, turn.Text)
		if conversations[contact] == "" {
			conversations[contact] = turn.Conversation
		}
		require.Equal(t, conversations[contact], turn.Conversation, "one conversation for each contact")
		if repeat && n == next[contact]-1 {
			repeats++
			continue
		}
		require.Equal(t, next[contact], n, "contact %d: in order, and again only if marked as a repeat", contact)
		next[contact]++
	}
	assert.Equal(t, slices.Repeat([]int{each}, contacts), next)
	assert.LessOrEqual(t, repeats, kills*8, "at most the turns that were running")
	assert.Greater(t, kills, 5)
	t.Logf(
		"%d webhooks, %d redeliveries, %d kills, %d repeated turns",
		acknowledged.Load(),
		duplicates.Load(),
		kills,
		repeats,
	)
}
