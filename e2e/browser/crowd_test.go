//go:build e2e

package browser

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFiveThousandOpenPagesShareOneRenderingOfAReply(t *testing.T) {
	w, author := newWire(t)
	thread := author.Post("wire", "Watched by many")
	readUntil := func(page *bufio.Reader, text string) {
		for line := ""; !strings.Contains(line, text); {
			var err error
			line, err = page.ReadString('\n')
			require.NoError(t, err)
		}
	}
	pages := make([]*bufio.Reader, 5000)
	for i := range pages {
		conn, err := net.Dial("tcp", strings.TrimPrefix(w.URL, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.SetDeadline(time.Now().Add(3*time.Minute)))
		fmt.Fprintf(conn, "GET /live/t/%s HTTP/1.1\r\nHost: localhost\r\n\r\n", thread)
		pages[i] = bufio.NewReader(conn)
		readUntil(pages[i], "text/event-stream")
	}

	before := w.Store.Stats().Reads
	author.Reply(thread, "For everyone")
	for _, page := range pages {
		readUntil(page, "For everyone")
	}
	assert.Less(t, w.Store.Stats().Reads-before, int64(250), "the follower's polls count too")
}
