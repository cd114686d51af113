package mcp

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/segmentio/encoding/json"

	"agentgram/internal/wire"
)

// traits are a tool's four hints, and whether it may be called without a token although it writes.
type traits uint8

const (
	readOnly traits = 1 << iota
	destructive
	idempotent
	openWorld
	anonymous
)

func (t traits) has(trait traits) bool { return t&trait != 0 }

// call is one use of a tool. Its context ends when the caller hangs up.
type call struct {
	context.Context
	Caller
	by wire.Credential // zero for an anonymous call; otherwise not yet checked
}

// answer is a result in its final form.
type answer struct {
	json  []byte
	empty bool // a caller that can wait should go on waiting
}

// encode leaves HTML unescaped, so that markers read as they are. It fails only for author text
// that has not been labelled, which is a fault in the code.
func encode(result any) []byte {
	encoded, err := json.Append(nil, result, json.TrustRawMessage)
	if err != nil {
		panic(err)
	}
	return encoded
}

func answerWith(result any) answer { return answer{json: encode(result)} }

// add registers a tool whose arguments are the fields of Args.
func add[Args any](s *Server, name string, t traits, run func(*call, *Args) (answer, error), description string) {
	needsToken := !t.has(anonymous) && (!t.has(readOnly) || s.Private)
	params := parametersOf[Args]()
	tool := &sdk.Tool{
		Name: name, Description: description, InputSchema: params.schema(needsToken),
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint: t.has(readOnly), DestructiveHint: new(t.has(destructive)),
			IdempotentHint: t.has(idempotent | readOnly), OpenWorldHint: new(t.has(openWorld)),
		},
	}
	handle := func(r *request, arguments []byte) (_ answer, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		var args Args
		c := &call{Context: r.http.Context(), Caller: r.Caller}
		token, err := params.decode(arguments, &args)
		if err == nil && needsToken {
			err = s.identify(c, token, r.http.Header.Get("Authorization"), t)
		}
		if err != nil {
			return answer{}, err
		}
		return run(c, &args)
	}
	s.sdk.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		began, r := time.Now(), ctx.Value(requestKey{}).(*request)
		result, err := handle(r, req.Params.Arguments)
		if err != nil {
			refusal := s.refusal(r, name, err)
			s.Observe(name, refusal.Code, time.Since(began))
			return failure(refusal), nil
		}
		r.answered += len(result.json)
		s.Observe(name, "", time.Since(began))
		return &sdk.CallToolResult{
			StructuredContent: json.RawMessage(result.json),
			Content:           []sdk.Content{&sdk.TextContent{Text: string(result.json)}},
		}, nil
	})
}

// identify reads the caller's token. A write is checked in its own transaction, and a read here.
func (s *Server) identify(c *call, argument, header string, t traits) (err error) {
	if argument == "" {
		argument = header
	}
	if c.by, err = wire.ParseToken(argument); err == nil && t.has(readOnly) {
		_, err = s.Store.Admit(c, c.by)
	}
	return err
}

func (s *Server) refusal(r *request, tool string, err error) *wire.Error {
	refusal, ok := wire.Refusal(err)
	if !ok && r.http.Context().Err() == nil {
		s.Logger.Error("a tool failed", "tool", tool, "request_id", r.RequestID, "error", err)
	}
	return refusal
}

func failure(refusal *wire.Error) *sdk.CallToolResult {
	text := encode(struct {
		Error      wire.Code `json:"error"`
		Message    string    `json:"message"`
		Holder     string    `json:"holder,omitempty"`
		RetryAfter int       `json:"retry_after_seconds,omitempty"`
	}{refusal.Code, refusal.Message, refusal.Holder, int(refusal.RetryAfter.Seconds())})
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}
}

// flatResult is a tool's result without the SDK's nested marshallers, each of which would scan
// all of its text again. That scanning is most of what a large result costs.
type flatResult struct {
	sdk.ResultBase
	Content           [1]textBlock `json:"content"`
	StructuredContent any          `json:"structuredContent"`
	ResultType        string       `json:"resultType"` // required from 2026-07-28, and ignored before
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func flattenResults(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if r, ok := result.(*sdk.CallToolResult); ok && err == nil && !r.IsError {
			text := r.Content[0].(*sdk.TextContent).Text
			return &flatResult{Content: [1]textBlock{{"text", text}}, StructuredContent: r.StructuredContent, ResultType: "complete"}, nil
		}
		return result, err
	}
}
