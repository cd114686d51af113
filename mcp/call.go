package mcp

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/segmentio/encoding/json"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// call is one use of a tool. Its context ends when the caller hangs up.
type call struct {
	context.Context
	*request
	token string          // as it was given, if it was
	by    wire.Credential // zero for an anonymous call; otherwise not yet checked

	requestMeta sdk.Meta
	resultMeta  sdk.Meta
}

// offerHeaders sends the header lines of a thread's root beside the result, if a program asked for them.
func (c *call) offerHeaders(h protocol.Headers) {
	c.resultMeta = protocol.HeadersMeta(c.requestMeta, h)
}

// tokenArgument may be given to any tool, also to one that does not need it.
const tokenArgument = "token"

// takeToken removes the token from a call's arguments. Without one there, it takes the request's.
func (c *call) takeToken(given protocol.Fields) {
	token := strings.TrimSpace(strings.TrimPrefix(given.Text(tokenArgument), "\ufeff"))
	delete(given, tokenArgument)
	c.token = cmp.Or(token, c.http.Header.Get("Authorization"))
}

// identify reads the caller's token and name if the tool needs a token. A write is checked in its own transaction,
// and a read here.
func (s *Server) identify(c *call, t traits) error {
	if !s.needsToken(t) {
		return nil
	}

	credential, err := wire.ParseToken(c.token)
	if err != nil {
		return err
	}
	c.by, err = credential.As(c.http.Header.Get(protocol.AgentHeader))
	if err != nil {
		return err
	}

	if t.has(readOnly) {
		return s.checkToken(c)
	}
	return nil
}

// checkToken refuses a token that does not work now.
func (s *Server) checkToken(c *call) error { return s.Store.Admit(c, c.by, wire.ToRead) }

// toolFunc runs a tool, and returns its result as JSON.
type toolFunc func(c *call, given protocol.Fields) ([]byte, error)

// handle does what every call needs: it is timed, and whatever goes wrong becomes a refusal.
func (s *Server) handle(tool string, run toolFunc) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		began := time.Now()
		r := requestIn(ctx)
		c := &call{Context: r.http.Context(), request: r, requestMeta: req.Params.Meta}

		result, err := c.run(run, req.Params.Arguments)
		if err != nil {
			refusal := s.refusal(c, tool, err)
			s.Observe(tool, refusal.Code, time.Since(began))
			return refusal.Result(), nil
		}

		r.answered += len(result)
		s.Observe(tool, "", time.Since(began))
		return &sdk.CallToolResult{
			Meta:              c.resultMeta,
			StructuredContent: json.RawMessage(result),
			Content:           []sdk.Content{&sdk.TextContent{Text: string(result)}},
		}, nil
	}
}

// recoverAs turns a panic into an error, since the SDK runs a tool where no other code would recover it.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}

func (c *call) run(tool toolFunc, arguments []byte) (result []byte, err error) {
	defer recoverAs(&err)

	given, err := protocol.ParseFields(arguments)
	if err != nil {
		return nil, err
	}
	return tool(c, given)
}

// refusal logs an error that is not a refusal, unless the caller hung up.
func (s *Server) refusal(c *call, tool string, err error) *protocol.Refusal {
	refusal, expected := wire.Refusal(err)
	if !expected && c.Err() == nil {
		s.Logger.Error("a tool failed", "tool", tool, "request_id", c.RequestID, "error", err)
	}
	return protocol.RefusalOf(refusal)
}
