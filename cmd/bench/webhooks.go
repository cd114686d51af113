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

func (b *bench) webhooks() {
	const secret = "bench-secret"
	stateDir := filepath.Join(b.dir, "bridge")
	bridge := b.start(b.agentgram("bridge", "--listen", "127.0.0.1:0", "--state-dir", stateDir))
	defer bridge.stop()
	var runtime struct{ Token string }
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(stateDir, "runtime.json"))), &runtime))

	// Nobody fetches the turns, so there are enough sessions for none to fill its queue.
	perRound, c := b.share(60_000), bridge.connect()
	defer c.Close()
	contacts := 1 + perRound*b.Rounds/900
	c.do(toolRequest(runtime.Token, "inbound_endpoint_create", args{"slug": "bench", "provider": "generic", "alias": "bench", "secret": secret}))
	for i := range contacts {
		c.do(toolRequest(runtime.Token, "binding_set", args{"alias": "bench", "source": "bench", "contact_ref": fmt.Sprint(i), "sessionId": fmt.Sprint("session-", i)}))
	}

	text, sent := newWriter(b.Seed, 0), 0
	var body []byte
	ours := func() sample {
		requests := make([][]byte, perRound)
		for i := range requests {
			sent++
			body = must(json.Marshal(args{"id": fmt.Sprint(text.Uint64()), "channel": "bench", "from": fmt.Sprint(sent % contacts), "text": text.phrase(30)}))
			mac := hmac.New(sha256.New, []byte(secret))
			mac.Write(body)
			requests[i] = postRequest("/inbound/bench", fmt.Sprintf("X-Agentproto-Signature: sha256=%x\r\n", mac.Sum(nil)), body)
		}
		return b.drive(b.Connections, onceEach(requests, func(answer []byte) { expectIn(answer, `"routed"`) }), bridge)
	}

	db := must(bbolt.Open(filepath.Join(b.dir, "baseline.db"), 0o600, nil))
	defer db.Close()
	commits := func() sample {
		return timeEach(b.share(2000), func(int) time.Duration {
			return timed(func() {
				check(db.Update(func(tx *bbolt.Tx) error {
					return must(tx.CreateBucketIfNotExists([]byte("messages"))).Put(fmt.Append(nil, text.Uint64()), body)
				}))
			})
		})
	}
	rounds := b.alternate(ours, commits)
	b.report.rate("Signed webhooks, stored and acknowledged", rounds[0], rounds[1], "bbolt commits", atLeast(1))
}
