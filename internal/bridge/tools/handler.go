package tools

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/bridge/auth"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
	"agentgram/internal/protocol"
)

// Handler is what every call passes through: it names the caller, and writes the answer as one
// block of JSON, from which a failure's secrets are removed.
type Handler struct {
	Store  *state.Store
	Tokens auth.Tokens
	Group  *background.Group
	Log    *slog.Logger
}

// call is one use of a tool. It ends when its client leaves or the bridge stops.
type call struct {
	context.Context
	// session is the caller, unless that is the owner.
	session *state.Session
	clock   clock.Clock
}

// deadline is when a call that asked to wait this long must return.
func (c call) deadline(seconds int) <-chan time.Time {
	seconds = min(seconds, int(protocol.MaxWait.Seconds()))
	return c.clock.After(time.Duration(seconds) * time.Second)
}

// failure is an error with a shape of its own: a value for JSON, or a string for plain text.
type failure struct{ result any }

func (f failure) Error() string { return fmt.Sprint(f.result) }

type okResult struct {
	OK bool `json:"ok"`
}

type errorResult struct {
	OK         bool   `json:"ok"`
	Error      string `json:"error"`
	Suggestion string `json:"suggestion,omitempty"`
}

func (h Handler) wrap(run func(c call, arguments []byte) (any, error)) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (_ *sdk.CallToolResult, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				h.Log.Warn("a tool panicked", "error", fmt.Errorf("%v\n%s", cause, debug.Stack()))
				err = errors.New("internal error")
			}
		}()

		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stopWatching := context.AfterFunc(h.Group.Context(), cancel)
		defer stopWatching()

		header := request.Extra.Header
		c := call{Context: ctx, session: h.Tokens.SessionOf(header), clock: h.Store.Clock()}
		if c.session == nil && !h.Tokens.IsOwner(header) {
			return nil, errors.New("unauthorized")
		}

		result, failed := run(c, request.Params.Arguments)
		if failed != nil {
			refusal := protocol.Refusal{Text: h.Store.Redact(describeFailure(failed))}
			return refusal.Result(), nil
		}
		return protocol.Response{Text: string(protocol.Encode(result))}.Result(), nil
	}
}

func describeFailure(err error) string {
	if shaped, ok := errors.AsType[failure](err); ok {
		if text, plain := shaped.result.(string); plain {
			return text
		}
		return string(protocol.Encode(shaped.result))
	}

	result := errorResult{Error: err.Error()}
	if refusal, ok := errors.AsType[*provider.Refusal](err); ok {
		result.Suggestion = refusal.Suggestion
	}
	return string(protocol.Encode(result))
}
