//go:build e2e && linux

package wire_test

import (
	"context"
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
)

const (
	memoryCap   = 1 << 30 // past it the kernel refuses the wire more, and it dies
	memoryBound = 512 << 20
	timeCap     = 5 * time.Second // for a post, a page and a large read together
	floodTime   = 3 * time.Second
	flooders    = 380 // just under the connections that one address may have open
)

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
			limit := unix.Rlimit{Cur: memoryCap, Max: memoryCap}
			require.NoError(t, unix.Prlimit(w.Cmd.Process.Pid, unix.RLIMIT_DATA, &limit, nil))

			f.checkAnswer(t, w)
			slowest := f.during(t, w, func() { useWire(t, w, w.As(ana)) })
			peak := peakMemory(t, w)
			t.Logf("peak memory %d MB; the other member's slowest round took %s",
				peak>>20, slowest.Round(time.Millisecond))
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
		piece := make([]byte, 1<<20)
		for !strings.Contains(string(answer), f.answer) {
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

	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for ctx.Err() == nil {
		began := time.Now()
		round()
		slowest = max(slowest, time.Since(began))
		<-ticker.C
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
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()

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
