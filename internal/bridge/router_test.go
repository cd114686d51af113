package bridge_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/state"
)

func TestEveryCellOfTheRoutingTable(t *testing.T) {
	t.Parallel()
	contacts := []string{"alive", "dead", "unbound"}
	for mode, actions := range map[string][]string{
		"spawn":          {"spawned", "spawned", "spawned"},
		"route":          {"routed", "restarted-routed", "skipped"},
		"route-or-spawn": {"routed", "restarted-routed", "spawned"},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			server := r.agentpush()
			r.Endpoint("generic", object{"mode": "spawn"})
			ids := map[string]string{"alive": r.startAgent(), "dead": r.startAgent()}
			for contact, id := range ids {
				r.bind(id, "whatsapp", contact)
			}
			kill := func() {
				r.AwaitSession(ids["dead"], "queued", 0)
				r.Call("agent_stop", object{"sessionId": ids["dead"]})
			}

			for _, path := range []string{"/inbound", "/inbound/generic?mode=" + mode} {
				kill()
				for i, contact := range contacts {
					body := object{
						"alias": "default", "source": "whatsapp", "contact_ref": contact, "text": "over HTTP",
						"mode": mode,
					}
					header := stand.Signed("generic", body, time.Now())
					header.Set("Authorization", "Bearer "+r.Token)
					got := r.Post(path, header, body)
					want := strings.Replace(actions[i], "spawned", "skipped", 1)
					assert.Equal(t, want, got.Action, "%s, %s", path, contact)
					assert.Equal(t, want != "skipped", got.SessionID != "" && got.SessionID == ids[contact])
				}
			}

			kill()
			server.Receive(stand.Event("alive", 1, "from alive"),
				stand.Event("dead", 1, "from dead"), stand.Event("unbound", 1, "from unbound"))
			r.watch(object{"mode": mode})
			r.awaitWatcher("cursor", is(1.0))
			spawns := 0
			for i, contact := range contacts {
				switch actions[i] {
				case "spawned":
					spawns++
					r.agent.Await("new: from " + contact)
				case "skipped":
					assert.Len(t, r.List("agent_list"), 2)
				default:
					assert.True(t,
						strings.HasSuffix(r.prompt(ids[contact], "history").(string), "[from "+contact+"]"),
						contact)
				}
			}
			assert.Len(t, r.List("agent_list"), 2+spawns)
			assert.EqualValues(t, spawns, r.List("inbound_watcher_list")[0]["spawned"])
			assert.Equal(t, mode == "route-or-spawn",
				len(r.List("binding_list")) == 3, "only route-or-spawn binds what it spawned")
		})
	}
}

func TestARouteRefreshesLastSeen(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram")
	r.bind("s", "a chat id", chat, object{"provider": "telegram"})
	before := r.List("binding_list")[0]
	assert.Equal(t, "telegram", before["source"])
	stand.Eventually(t, "a later lastSeenTs", func() bool {
		r.push(ana, "hi")
		return r.List("binding_list")[0]["lastSeenTs"].(float64) > before["lastSeenTs"].(float64)
	})

	address := object{"alias": "default", "source": "telegram", "contact_ref": ana}
	assert.Equal(t, object{"deleted": true}, r.Call("binding_delete", address))
	assert.Equal(t, object{"deleted": false}, r.Call("binding_delete", address))
	assert.Equal(t, "skipped", r.push(ana, "hi").Action)
}

func TestContactsThatShareASessionAreNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram")
	id := r.startAgent()
	r.bind(id, "telegram", chat)
	r.push(ana, "  alone\r\n")
	r.AwaitSession(id, "queued", 0)
	r.bind(id, "telegram", "7")
	r.push(7, "together")
	r.AwaitSession(id, "queued", 0)
	assert.Equal(t, []string{"  alone\r\n", "[From \"7\" on \"telegram\", alias \"default\"]\ntogether"},
		r.agent.Texts())
}

func TestAFullQueueAnswers503AndTheRetryIsNoDuplicate(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("whatsapp")
	r.bind("s", "1", "1")
	var batch []object
	for i := range state.MaxQueue - 1 {
		batch = append(batch, stand.WhatsAppText(fmt.Sprint(i), "1", "filler"))
	}
	require.Equal(t, "routed", r.Webhook("whatsapp", stand.WhatsAppBody("messages", batch...)).Action)

	two := stand.WhatsAppBody("messages",
		stand.WhatsAppText("a", "1", "fits"), stand.WhatsAppText("b", "1", "does not"))
	assert.Equal(t, 503, r.Webhook("whatsapp", two).Status)
	assert.EqualValues(t, state.MaxQueue-1, r.Session("s")["queued"], "a request is stored whole or not at all")
	r.Call("inbound_next", object{"sessionId": "s", "cursor": state.MaxQueue - 1})
	assert.Equal(t, "routed", r.Webhook("whatsapp", two).Action)
	r.restart()
	assert.Equal(t, "duplicate", r.Webhook("whatsapp", two).Action)
	assert.Equal(t, []string{"fits", "does not"}, r.Waiting("s"))
}

func TestCopiesThatRaceMakeOneTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("generic")
	r.bind("s", "ci", "ana")
	var copies sync.WaitGroup
	for range 20 {
		copies.Go(func() { r.Webhook("generic", object{"source": "ci", "from": "ana", "text": "once", "id": "g1"}) })
	}
	copies.Wait()
	assert.Equal(t, []string{"once"}, r.Waiting("s"))
}

func TestIdsAreForgottenInTime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("generic")
	body := object{"source": "ci", "from": "ana", "text": "hi", "id": "g1"}
	r.Webhook("generic", body)
	r.config.Clock.Advance(7 * 24 * time.Hour)
	r.restart()
	assert.Equal(t, "duplicate", r.Webhook("generic", body).Action)
	r.passUntil(24*time.Hour, "the id to be forgotten", func() bool {
		return r.Webhook("generic", body).Action == "skipped"
	})
}

func TestAnAllowListSkipsEveryoneElse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram", object{"allow": "42"})
	r.Endpoint("telegram", object{"mode": "route"})
	r.bind("s", "telegram", chat)
	r.bind("s", "telegram", "7")
	r.push(ana, "allowed")
	assert.Equal(t, "skipped", r.push(7, "bound but not allowed").Action)
	assert.Equal(t, []string{"allowed"}, r.Waiting("s"))
}

func TestAStrangersSessionHasAnEmptyDirectoryAndNoPermissions(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.agentpush().Receive(stand.Event("eve", 1, "ask rm"))
	assert.Contains(t, r.Refused("inbound_watcher_start", object{
		"alias": "default", "source": "sms", "adapter": "scripted", "permissions": "allow",
	}), "stranger")
	r.watch(object{"promptTemplate": "{{text}}", "auto_reply": true, "alias": "default"})
	r.agent.Await("ask rm")
	entries, err := os.ReadDir(r.agent.Journal("new")[0].Cwd)
	require.NoError(t, err)
	assert.Empty(t, entries)
	assert.Equal(t, "refused rm\n", r.prompt(r.List("agent_list")[0]["sessionId"].(string), "ask rm"))
}

func TestAStrangersFoldersAreRemovedInTime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	dir := state.Dir(r.config.StateDir)
	server := r.agentpush()
	server.Receive(stand.Event("eve", 1, "hello"))
	watcher := r.watch()
	r.agent.Await("new: hello")
	stranger := r.List("agent_list")[0]["sessionId"].(string)
	r.AwaitSession(stranger, "queued", 0)
	r.Call("inbound_watcher_stop", object{"watcherId": watcher["watcherId"]})

	owners := r.startAgent()
	r.prompt(owners, "hello")
	require.DirExists(t, dir.Home(stranger))
	require.DirExists(t, dir.Work(stranger))

	r.passUntil(10*24*time.Hour, "the stranger's folders to go", func() bool {
		_, err := os.Stat(dir.Work(stranger))
		return err != nil
	})
	assert.NoDirExists(t, dir.Home(stranger))
	assert.DirExists(t, dir.Work(owners))
	assert.Nil(t, r.Session(stranger))

	server.Receive(stand.Event("eve", 2, "back again"))
	r.watch()
	r.agent.Await("new: back again")
}

func TestSpawnsOverTheHourlyLimitWait(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.SpawnsPerHour = 2 })
	r.agentpush().Receive(stand.Event("a", 1, "a"), stand.Event("b", 1, "b"), stand.Event("c", 1, "c"))
	r.watch()
	r.agent.Await("new: a")
	r.agent.Await("new: b")
	r.restart()
	var waiting []object
	for _, session := range r.List("agent_list") {
		if session["starts_at"] != nil {
			waiting = append(waiting, session)
		}
	}
	require.Len(t, waiting, 1)
	assert.Subset(t, waiting[0], object{"alive": false, "queued": 1.0})
	assert.NotContains(t, r.agent.Texts(), "new: c")

	r.passUntil(time.Hour, "the third session", func() bool { return slices.Contains(r.agent.Texts(), "new: c") })
}
