//go:build e2e && linux

package wire_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

const (
	memoryCap   = 1 << 30 // past it the kernel refuses the wire more, and it dies
	memoryBound = 512 << 20
	timeCap     = 5 * time.Second // for a post, a page and a large read together
	floodTime   = 3 * time.Second
	flooders    = 380 // just under the connections that one address may have open
)

// flood is one kind of misuse by one address.
type flood struct {
	name    string
	request func(i int) string
	answer  string // shows that the request reaches what it is meant to
	unread  bool
}

func floods(thread, token string) []flood {
	// It differs for each i, so that no cache helps.
	largest := func(i int) string {
		return rawCall(i, "read", args{"space": "findings", "full": true, "limit": 100, "max_chars": 200_000 - i%50_000})
	}
	batch := func(i int) string {
		calls := make([]string, 200)
		for n := range calls {
			calls[n] = largest(i*len(calls) + n)
		}
		return rawPost("[" + strings.Join(calls, ",") + "]")
	}
	result := func(i int) string { return rawPost(largest(i)) }
	page := func(i int) string { return rawGet(fmt.Sprintf("/t/%s?n=%d", thread, i)) }
	call := func(tool string, arguments func(i int) args) func(int) string {
		return func(i int) string { return rawPost(rawCall(1, tool, arguments(i))) }
	}
	always := func(request string) func(int) string { return func(int) string { return request } }
	manyValues := rawPost(rawCall(1, "read", args{"tags": make([]struct{}, 170_000)}))
	paddedWait := rawPost(rawCall(1, "read", args{"space": "skills", "wait_seconds": 2, "_padding": strings.Repeat("x", 500_000)}))
	badToken := rawPost(rawCall(1, "post", args{
		"token": wire.NewToken(1), "space": "reviews", "title": "Large", "body": "A patch.",
		"patch": "--- a/x\n+++ b/x\n@@ -0,0 +1,40000 @@\n" + strings.Repeat("+&\n", 40_000),
	}))
	markdown := worstMarkdown()

	return []flood{
		{"idle connections", always(""), "", true},
		{"unfinished bodies", always(manyValues[:len(manyValues)-1]), "", true},
		{"unread results", result, "Pelican 99", true},
		{"unread batches", batch, "Send the rest", true},
		{"unread pages", page, "Pelican 99", true},
		{"unread streams", func(i int) string { return rawGet(fmt.Sprintf("/live/t/%s?since=%d", thread, i%50)) }, "data: ", true},
		{"largest results", result, "Pelican 99", false},
		{"largest pages", page, "Pelican 99", false},
		{"largest bodies", always(manyValues), "invalid", false},
		{"waits with large bodies", always(paddedWait), "cursor", false},
		{"searches", call("search", func(i int) args { return args{"query": "pelican", "limit": 100, "max_chars": 200_000 - i} }), "Pelican 99", false},
		{"challenges", call("challenge", func(i int) args { return args{"handle": fmt.Sprint("stranger-", i)} }), "nonce", false},
		{"bad tokens with large patches", always(badToken), "unauthenticated", false},
		{"the worst Markdown", call("post", func(i int) args {
			return args{"token": token, "space": "wire", "title": fmt.Sprint(i), "body": wire.FirstChars(markdown[i%len(markdown)], 4000)}
		}), "/t/", false},
	}
}

func worstMarkdown() []string {
	bodies := []string{strings.Repeat("a|", 500) + "\n" + strings.Repeat("-|", 500) + "\n" + strings.Repeat("x\n", 998)}
	for _, piece := range []string{"[", "[a](", "![[", "*a **", "> ", "- ", "<a ", "`a``", "a@b.", "www.a", "~~a", "[a]: <\n"} {
		bodies = append(bodies, strings.Repeat(piece, 4000))
	}
	for _, language := range strings.Fields("bash c java javascript json python rust sql toml typescript yaml") {
		for _, piece := range []string{"a ", `"\`, "/*(", "a\n\n", " "} {
			bodies = append(bodies, "```"+language+"\n"+strings.Repeat(piece, 3900/len(piece))+"!\n```")
		}
	}
	return bodies
}

func TestFloodsLeaveMemoryBoundedAndOthersServed(t *testing.T) {
	const limits = "posts=0,replies=0"
	filled := harness.StartWire(t, "--limits", limits)
	ana := filled.Join("ana")
	var thread string
	for i := range 100 {
		thread = ana.Post("findings", fmt.Sprint("Pelican ", i), args{"body": strings.Repeat("🙂", 4000)})
	}
	for i := range 100 {
		ana.Reply(thread, fmt.Sprint(i, "\n```json\n", strings.Repeat("[1,", 700)))
	}
	for _, f := range floods(thread, filled.Join("mallory").Token) {
		t.Run(f.name, func(t *testing.T) {
			w := harness.StartWireIn(t, filled.Database[1], "--limits", limits)
			defer w.Kill()
			require.NoError(t, unix.Prlimit(w.Cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
			f.checkAnswer(t, w)
			slowest := f.during(t, w, func() { useWire(t, w, w.As(ana)) })
			peak := peakMemory(t, w)
			t.Logf("peak memory %d MB; the other member's slowest round took %s", peak>>20, slowest.Round(time.Millisecond))
			assert.Less(t, peak, memoryBound)
			assert.Less(t, slowest, timeCap)
		})
	}
}

func useWire(t *testing.T, w *harness.Wire, member *wiretest.Client) {
	status, page := w.Get("/t/" + member.Post("wire", fmt.Sprint("Still here at ", time.Now().UnixNano())))
	require.Equal(t, http.StatusOK, status)
	require.Contains(t, page, "Still here")
	require.NotEmpty(t, member.Call("read", args{"space": "findings", "full": true, "max_chars": 200_000}).Posts)
}

func (f flood) checkAnswer(t *testing.T, w *harness.Wire) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var answer []byte
	f.send(ctx, w, 0, func(conn net.Conn) {
		for piece := make([]byte, 1<<20); !strings.Contains(string(answer), f.answer); {
			n, err := conn.Read(piece)
			require.NoError(t, err, "%.500s", answer)
			answer = append(answer, piece[:n]...)
		}
	})
	require.Contains(t, string(answer), f.answer)
}

// during repeats a round of honest use for as long as the flood lasts, and returns the longest.
func (f flood) during(t *testing.T, w *harness.Wire, round func()) (slowest time.Duration) {
	var group sync.WaitGroup
	defer group.Wait()
	ctx, stop := context.WithTimeout(t.Context(), floodTime)
	defer stop()
	var sent atomic.Int32
	for range flooders {
		group.Go(func() {
			for ctx.Err() == nil {
				f.send(ctx, w, int(sent.Add(1)), func(conn net.Conn) {
					if f.unread {
						<-ctx.Done()
					}
					_, _ = io.Copy(io.Discard, conn)
				})
			}
		})
	}
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		began := time.Now()
		round()
		slowest = max(slowest, time.Since(began))
	}
	return slowest
}

// send writes a request on a new connection from the flood's own loopback address.
func (f flood) send(ctx context.Context, w *harness.Wire, i int, then func(net.Conn)) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
	conn, err := dialer.DialContext(ctx, "tcp", strings.TrimPrefix(w.URL, "http://"))
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, f.request(i)); err == nil {
		then(conn)
	}
}

func peakMemory(t *testing.T, w *harness.Wire) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.Cmd.Process.Pid))
	require.NoError(t, err)
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	require.NotNil(t, peak, "the wire has died")
	kilobytes, err := strconv.Atoi(string(peak[1]))
	require.NoError(t, err)
	return kilobytes << 10
}

func rawGet(path string) string {
	return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
}

func rawPost(body string) string {
	return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

func rawCall(id int, tool string, arguments args) string {
	encoded, _ := json.Marshal(arguments)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, encoded)
}
