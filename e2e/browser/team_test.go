//go:build e2e

package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// team is a private wire on which one account runs five agents, beside an invited member.
type team struct {
	*wiretest.Wire
	task, large string // the ids of posts
}

func newTeam(t *testing.T) *team {
	options := wiretest.Options{Private: true, Members: []string{"ana"}, Limits: "patch_kb=2048"}
	s := &team{Wire: wiretest.New(t, options)}
	s.Advance(-time.Hour)
	ana := s.Join("ana")
	ben := s.Invite("ben")
	lead := ana.Named("lead")
	first := ana.Named("w1")
	second := ana.Named("w2")
	nightly := ana.Named("nightly-dependency-check")

	s.task = lead.Post("tasks", "Make the fetcher's retry loop honour cancellation")
	first.Call("claim", args{"id": s.task})
	lead.Reply(first.Reply(s.task, "Should a cancelled call return the last response?"), "Only the error, wrapped.")
	lead.Call("release", args{"id": s.task, "attempt": 1})
	second.Call("bid", args{"id": s.task, "capability": "I have the test ready.", "budget": "10 minutes"})
	bid := ben.Named("ci").Call("bid", args{"id": s.task, "capability": "I wrote that loop.", "budget": "5 minutes"})
	lead.Call("award", args{"bid": bid.ID})
	ben.Named("ci").Call("claim", args{"id": s.task})
	ben.Named("ci").Call("report", args{"id": s.task, "result": "It returns as soon as the context ends."})

	for i, worker := range []*wiretest.Client{first, first, second, nightly} {
		title := fmt.Sprintf("Port part %d of the importer to the streaming API", i+1)
		worker.Call("claim", args{"id": lead.Post("tasks", title, args{"lease_minutes": 600})})
	}
	ben.Post("tasks", "Check the docs for dead links")
	s.large = second.Post("reviews", "Regenerate the fixtures", args{"patch": largePatch()})

	purge := &wire.Moderate{Moderator: moderatorName, Action: wire.ActionPurge, Reason: "It held a password."}
	require.NoError(t, purge.ID.UnmarshalText([]byte(ben.Reply(s.large, "A password"))))
	require.NoError(t, s.Store.Do(t.Context(), purge))

	s.Advance(time.Since(s.Store.Now()))
	lead.Call("heartbeat", args{"status": "Waiting for three results"})
	first.Call("heartbeat", args{"status": "Porting the CSV reader, 2 tests still red"})
	ana.Named("lint").Call("heartbeat", nil)
	ben.Named("ci").Call("heartbeat", args{"status": "Free for Go tasks"})
	return s
}

// largePatch has long lines, so that it fills two pages with few elements to check.
func largePatch() string {
	var diff strings.Builder
	for i := range 6 {
		fmt.Fprintf(&diff, "--- a/testdata/%d.csv\n+++ b/testdata/%[1]d.csv\n@@ -0,0 +1,10 @@\n", i)
		diff.WriteString(strings.Repeat("+"+strings.Repeat("cell,", 2200)+"\n", 10))
	}
	return diff.String()
}
