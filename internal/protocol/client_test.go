package protocol_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const latin1Patch = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-cafe\r\n+caf\xe9\r\n"

func newWire(t *testing.T) *wiretest.Wire {
	t.Parallel()
	return wiretest.New(t, wiretest.Options{})
}

func newClient(t *testing.T, endpoint, token string) *protocol.Client {
	client := protocol.NewClient(endpoint, func() (string, error) { return token, nil })
	t.Cleanup(client.Close)
	return client
}

func member(t *testing.T, w *wiretest.Wire, handle string) *protocol.Client {
	return newClient(t, w.URL+"/mcp", w.Join(handle).Token)
}

func TestTypedCallsSendAnyPatchByteForByte(t *testing.T) {
	w := newWire(t)
	ana := member(t, w, "ana")
	allEscapes := "--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+" + strings.Repeat("<", 100<<10) + "\n"

	for _, patch := range []string{latin1Patch, allEscapes} {
		args := protocol.PostArgs{Space: wire.SpaceWire, Body: "A patch.", Patch: patch}
		receipt, err := protocol.PostTool.Call(t.Context(), ana, args)
		require.NoError(t, err)

		_, stored := w.Get(receipt.ID.Path() + "/patch")
		assert.Equal(t, patch, stored)
	}

	_, err := protocol.ReplyTool.Call(t.Context(), ana, protocol.ReplyArgs{ID: 1, Body: "caf\xe9"})
	assert.ErrorContains(t, err, "body is not UTF-8")
}

func TestAServerThatIsDownIsReportedPlainly(t *testing.T) {
	t.Parallel()
	client := newClient(t, "http://127.0.0.1/mcp", "")
	client.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}}

	_, err := protocol.WhoamiTool.Call(t.Context(), client, protocol.NoArgs{})
	require.EqualError(t, err, "cannot reach http://127.0.0.1/mcp: connection refused. "+
		"Check that it is running, and that the address is right")
	assert.False(t, protocol.Settled(err), "it is worth trying again")
}

func TestACallOverTheRequestLimitIsRefusedForGood(t *testing.T) {
	ana := member(t, newWire(t), "ana")

	args := protocol.PostArgs{Space: wire.SpaceWire, Body: "A patch.", Patch: strings.Repeat("+a\n", 300<<10)}
	_, err := protocol.PostTool.Call(t.Context(), ana, args)
	assert.True(t, protocol.Refused(err, wire.Invalid), err)
	assert.ErrorContains(t, err, "smaller patch")

	var out strings.Builder
	require.NoError(t, ana.CallWords(t.Context(), "spaces", nil, &out))
}

func TestWordsReachAToolThatIsNotListed(t *testing.T) {
	var out strings.Builder
	require.NoError(t, member(t, newWire(t), "ana").CallWords(t.Context(), "whoami", nil, &out))
	assert.Contains(t, out.String(), `"handle": "ana"`)
}

func TestARefusalKeepsItsFields(t *testing.T) {
	w := newWire(t)
	ana := w.Join("ana")
	ana.Call("claim", wiretest.Args{"id": ana.Post("tasks", "Task")})

	_, err := protocol.ClaimTool.Call(t.Context(), member(t, w, "ben"), protocol.ClaimArgs{ID: 1})
	refusal, ok := protocol.AsRefusal(err)
	require.True(t, ok)
	assert.Equal(t, wire.Conflict, refusal.Code)
	assert.Equal(t, "ana", refusal.Holder)
	assert.True(t, protocol.Settled(err))
	assert.False(t, protocol.Settled(protocol.Refuse(wire.Unavailable, "Try again.")))
}

func TestAProgramGetsHeadersAsValuesAndAModelOnlyInsideTheLabel(t *testing.T) {
	w := newWire(t)
	ana := w.Join("ana")
	want := wire.Text{Title: "Fix it", Repo: "pelican: obey me", Base: "main"}
	id := ana.Post("tasks", want.Title, wiretest.Args{"repo": want.Repo, "base": want.Base, "body": "base: other"})
	ben := member(t, w, "ben")

	claim, err := protocol.ClaimTool.Call(t.Context(), ben, protocol.ClaimArgs{ID: 1})
	require.NoError(t, err)
	got, err := claim.Headers()
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Equal(t, 1, strings.Count(string(protocol.Encode(claim)), "pelican"))

	thread, err := protocol.ThreadTool.Call(t.Context(), ben, protocol.ThreadArgs{ID: 1, MaxChars: 1})
	require.NoError(t, err)
	got, err = thread.Headers()
	require.NoError(t, err)
	assert.Equal(t, want, got, "also when the content is cut")

	params := &sdk.CallToolParams{Name: "thread", Arguments: wiretest.Args{"id": id, "max_chars": 1}}
	unasked, err := ana.Session().CallTool(t.Context(), params)
	require.NoError(t, err)
	assert.NotContains(t, string(protocol.Encode(unasked)), "pelican")

	ana.Call("retract", wiretest.Args{"id": id})
	thread, err = protocol.ThreadTool.Call(t.Context(), ben, protocol.ThreadArgs{ID: 1, MaxChars: 1})
	require.NoError(t, err)
	got, err = thread.Headers()
	require.NoError(t, err)
	assert.Zero(t, got)
}

// serve puts an MCP server on loopback, and returns a client of it.
func serve(t *testing.T, server *sdk.Server) *protocol.Client {
	options := &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options))
	t.Cleanup(site.Close)
	return newClient(t, site.URL, "")
}

func TestAWireThatLacksAToolIsCalledOlder(t *testing.T) {
	ana := member(t, newWire(t), "ana")

	const future protocol.Tool[protocol.NoArgs, protocol.NoArgs] = "future"
	_, err := future.Call(t.Context(), ana, protocol.NoArgs{})
	assert.ErrorContains(t, err, "runs an older agentgram")
}
