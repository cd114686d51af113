package protocol_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// newerWire stands in for a later release: it answers every call with one result, and keeps the last request.
type newerWire struct {
	result  string
	err     error
	request protocol.Request
}

func (w *newerWire) Send(_ context.Context, request protocol.Request) (protocol.Response, error) {
	w.request = request
	return protocol.Response{Text: w.result, Structured: true}, w.err
}

func proxyTo(t *testing.T, sender protocol.Sender) *protocol.Client {
	catalog := protocol.Catalog{Tools: []*sdk.Tool{{Name: "report"}, {Name: "newer"}}}
	return serve(t, protocol.Proxy{Name: "proxy", Catalog: catalog, Sender: sender}.Server())
}

type notedResult struct {
	protocol.TaskResult
	Note string `json:"note"`
}

// attachPatch changes both the arguments and the result of a report.
func attachPatch(ctx context.Context, args protocol.ReportArgs, next protocol.Sender) (notedResult, error) {
	args.Patch = "caf\xe9"
	args.Outcome = ""
	result, err := protocol.ReportTool.Call(ctx, next, args)
	if err != nil {
		return notedResult{}, err
	}

	result.Task.Holder = ""
	return notedResult{TaskResult: result, Note: "Put away."}, nil
}

func TestAnInterceptorPassesOnWhatItDoesNotKnow(t *testing.T) {
	w := &newerWire{result: `{"id":"7","big":12345678901234567890,"task":{"holder":"ana","checks":["<a>"]}}`}
	client := proxyTo(t, protocol.Intercept(w, protocol.ReportTool, attachPatch))

	var result json.RawMessage
	given := json.RawMessage(`{"id":"#7","result":"Done.","outcome":"done","patch":"mine","checks":[{"ok":true}]}`)
	require.NoError(t, client.Call(t.Context(), "report", given, &result))

	sent := `{"id":"7","result":"Done.","patch_base64":"Y2Fm6Q==","checks":[{"ok":true}]}`
	assert.JSONEq(t, sent, string(protocol.Encode(w.request.Arguments)))
	returned := `{"big":12345678901234567890,"id":"7","note":"Put away.","task":{"checks":["<a>"]}}`
	assert.Equal(t, returned, string(result))

	require.NoError(t, client.Call(t.Context(), "newer", given, &result))
	assert.JSONEq(t, string(given), string(protocol.Encode(w.request.Arguments)))
	assert.Equal(t, w.result, string(result))
}

func TestAnInterceptorRefusesBadArgumentsBeforeItActs(t *testing.T) {
	w := &newerWire{}
	client := proxyTo(t, protocol.Intercept(w, protocol.ReportTool, attachPatch))

	err := client.Call(t.Context(), "report", wiretest.Args{"id": 7, "summary": "Done."}, nil)
	assert.True(t, protocol.Refused(err, wire.Invalid))
	assert.ErrorContains(t, err, `no argument "summary"`)
	assert.Empty(t, w.request.Tool)
}

func TestAProxyKeepsARefusalsTextAndCallsOtherErrorsUnavailable(t *testing.T) {
	const text = `{"error":"conflict","message":"Taken.","since":"today"}`
	refusing := proxyTo(t, &newerWire{err: &protocol.Refusal{Text: text}})
	refusal, ok := protocol.AsRefusal(refusing.Call(t.Context(), "newer", nil, nil))
	require.True(t, ok)
	assert.Equal(t, text, refusal.Text)

	failing := proxyTo(t, &newerWire{err: errors.New("no route")})
	assert.True(t, protocol.Refused(failing.Call(t.Context(), "newer", nil, nil), wire.Unavailable))
}

func TestAClientSendsItsHeader(t *testing.T) {
	w := &newerWire{result: `{}`}
	client := proxyTo(t, w)
	client.Header.Set("X-Example", "laptop")

	require.NoError(t, client.Call(t.Context(), "newer", nil, nil))
	assert.Equal(t, "laptop", w.request.Header.Get("X-Example"))
}

func TestAProxyShowsWhatItChoosesAndNeverPassesHeadersOn(t *testing.T) {
	w := newWire(t)
	w.Join("ana").Post("tasks", "Task", wiretest.Args{"repo": "ana/parser"})
	upstream := member(t, w, "ben")
	catalog, err := upstream.Catalog(t.Context())
	require.NoError(t, err)

	repos := make(chan string, 1)
	claim := func(ctx context.Context, args protocol.ClaimArgs, next protocol.Sender) (protocol.ClaimResult, error) {
		result, err := protocol.ClaimTool.Call(ctx, next, args)
		headers, headersErr := result.Headers()
		repos <- headers.Repo
		return result, errors.Join(err, headersErr)
	}
	proxy := protocol.Proxy{
		Name:    "proxy",
		Catalog: catalog,
		Sender:  protocol.Intercept(upstream, protocol.ClaimTool, claim),
		Show: func(tool *sdk.Tool, schema *jsonschema.Schema) bool {
			protocol.HideArguments(schema, "token", "key")
			return tool.Name == "claim"
		},
	}
	client := serve(t, proxy.Server())

	shown, err := client.Catalog(t.Context())
	require.NoError(t, err)
	require.Len(t, shown.Tools, 1)
	assert.Equal(t, catalog.Instructions, shown.Instructions)
	assert.NotContains(t, protocol.SchemaOf(shown.Tools[0]).Properties, "key")

	result, err := protocol.ClaimTool.Call(t.Context(), client, protocol.ClaimArgs{ID: 1})
	require.NoError(t, err)
	assert.Equal(t, "ana/parser", <-repos)
	_, err = result.Headers()
	assert.Error(t, err)
}
