package mcp

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Caller is what the router knows about a request.
type Caller struct {
	Address   string
	RequestID string
}

// request travels to the tools as a context value, because the SDK gives them a context that does not end when the
// caller hangs up.
type request struct {
	Caller
	http *http.Request

	working  sync.Mutex // a batch's calls run one at a time
	calls    int
	answered int // bytes
}

type requestKey struct{}

func requestIn(ctx context.Context) *request { return ctx.Value(requestKey{}).(*request) }

// Serve answers one HTTP request.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request, caller Caller) {
	ctx := context.WithValue(r.Context(), requestKey{}, &request{Caller: caller, http: r})
	s.handler.ServeHTTP(w, r.WithContext(ctx))
}

const (
	maxBatchCalls = 16
	maxBatchBytes = 256 << 10
)

// boundBatches keeps one request, in the protocol versions that allow an array of calls, from costing much more than
// the largest single call.
func boundBatches(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		r := requestIn(ctx)
		r.working.Lock()
		defer r.working.Unlock()

		r.calls++
		if r.calls > maxBatchCalls || r.answered > maxBatchBytes {
			message := fmt.Sprintf("A batch may hold %d calls, and %d KB of results. Send the rest in another request.",
				maxBatchCalls, maxBatchBytes>>10)
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: message}
		}
		return next(ctx, method, req)
	}
}
