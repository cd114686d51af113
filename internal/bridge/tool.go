package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

// maxWait stays under the minute after which clients give up on a call.
const maxWait = 50 * time.Second

// effect is what a tool does, for clients that decide by it whether to ask their user.
type effect int

const (
	reads effect = iota
	// adds covers what a session may do unasked, since its token already confines it.
	adds
	changes
	reachesOut
)

// call is one use of a tool.
type call struct {
	context.Context
	// session is the caller, unless that is the owner.
	session *state.Session
}

type okResult struct {
	OK bool `json:"ok"`
}

// failure is an error with a shape of its own: a value for JSON, or a string for plain text.
type failure struct{ result any }

func (f failure) Error() string { return fmt.Sprint(f.result) }

type errorResult struct {
	OK         bool   `json:"ok"`
	Error      string `json:"error"`
	Suggestion string `json:"suggestion,omitempty"`
}

// toolbox is a server under construction.
type toolbox struct {
	*Bridge
	server *sdk.Server
	meta   sdk.Meta
}

// upFront has Claude Code show a tool from the start: a verbatim turn comes without its list of
// the tools that it loads on demand.
func upFront() sdk.Meta { return sdk.Meta{"anthropic/alwaysLoad": true} }

// add registers a tool whose arguments are the fields of Args.
func add[Args, Result any](t toolbox, name string, e effect, run func(call, Args) (Result, error), description string) {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(err)
	}
	simplify(schema)
	t.server.AddTool(&sdk.Tool{
		Name: name, Description: description, InputSchema: schema, Meta: t.meta,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: e == reads, DestructiveHint: new(e == changes), OpenWorldHint: new(e == reachesOut)},
	}, t.handler(func(c call, arguments json.RawMessage) (any, error) {
		var args Args
		if err := decode(arguments, schema, &args); err != nil {
			return nil, err
		}
		return run(c, args)
	}))
}

// handler answers with one block of JSON, from which a failure's secrets are removed.
func (b *Bridge) handler(run func(call, json.RawMessage) (any, error)) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (_ *sdk.CallToolResult, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				b.warn("a tool panicked", fmt.Errorf("%v\n%s", cause, debug.Stack()))
				err = errors.New("internal error")
			}
		}()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(b.ctx, cancel)()
		c := call{ctx, b.sessionOf(request.Extra.Header)}
		if c.session == nil && !b.isOwner(request.Extra.Header) {
			return nil, errors.New("unauthorized")
		}

		result, failed := run(c, request.Params.Arguments)
		if shaped, ok := errors.AsType[failure](failed); ok {
			result = shaped.result
		} else if refusal, ok := errors.AsType[*provider.Refusal](failed); ok {
			result = errorResult{Error: failed.Error(), Suggestion: refusal.Suggestion}
		} else if failed != nil {
			result = errorResult{Error: failed.Error()}
		}
		text, plain := result.(string)
		if !plain {
			text = compactJSON(result)
		}
		if failed != nil {
			text = b.store.Redact(text)
		}
		return &sdk.CallToolResult{IsError: failed != nil, Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
	}
}

func compactJSON(value any) string { return string(protocol.Encode(value)) }

// deadline is when a call that asked to wait this long must return.
func deadline(seconds int) <-chan time.Time {
	return time.After(time.Duration(min(seconds, int(maxWait.Seconds()))) * time.Second)
}
