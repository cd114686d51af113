package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
)

const webhookSecret = "bench-secret"

// webhooks times the bridge, which stores each message before it answers.
func (b *bench) webhooks() {
	// Nobody fetches the turns, so there are enough sessions for none to fill its queue.
	perRound := b.share(60_000)
	contacts := 1 + perRound*b.Rounds/900
	bridge := b.startBridge(contacts)
	defer bridge.stop()

	text := newWriter(b.Seed, 0)
	sent := 0
	var body []byte // the last one sent, which the baseline then stores

	ours := func() sample {
		requests := make([][]byte, perRound)
		for i := range requests {
			sent++
			body = must(json.Marshal(args{
				"id":      fmt.Sprint(text.Uint64()),
				"channel": "bench",
				"from":    fmt.Sprint(sent % contacts),
				"text":    text.phrase(30),
			}))
			requests[i] = signedWebhook(body)
		}
		return b.drive(b.Connections, onceEach(requests, containing(`"routed"`)), bridge)
	}

	db := must(bbolt.Open(filepath.Join(b.dir, "baseline.db"), 0o600, nil))
	defer db.Close()

	put := func(tx *bbolt.Tx) error {
		messages := must(tx.CreateBucketIfNotExists([]byte("messages")))
		return messages.Put(fmt.Append(nil, text.Uint64()), body)
	}
	commit := func(int) time.Duration { return timed(func() { check(db.Update(put)) }) }

	rounds := b.alternate(ours, func() sample { return timeEach(b.share(2000), commit) })
	b.report.rate("Signed webhooks, stored and acknowledged", rounds[0], rounds[1], "bbolt commits", atLeast(1))
}

// startBridge runs a bridge with one endpoint, and a session for each contact.
func (b *bench) startBridge(contacts int) *process {
	stateDir := filepath.Join(b.dir, "bridge")
	bridge := b.start(b.agentgram("bridge", "--listen", "127.0.0.1:0", "--state-dir", stateDir))

	var runtime struct{ Token string }
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(stateDir, "runtime.json"))), &runtime))

	c := bridge.connect()
	defer c.Close()

	endpoint := args{"slug": "bench", "provider": "generic", "alias": "bench", "secret": webhookSecret}
	c.do(toolRequest(runtime.Token, "inbound_endpoint_create", endpoint))
	for i := range contacts {
		c.do(toolRequest(runtime.Token, "binding_set", args{
			"alias":       "bench",
			"source":      "bench",
			"contact_ref": fmt.Sprint(i),
			"sessionId":   fmt.Sprint("session-", i),
		}))
	}
	return bridge
}

func signedWebhook(body []byte) []byte {
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	mac.Write(body)
	return postRequest("/inbound/bench", fmt.Sprintf("X-Agentproto-Signature: sha256=%x\r\n", mac.Sum(nil)), body)
}
