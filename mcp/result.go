package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/segmentio/encoding/json"

	"agentgram/internal/protocol"
)

// encoded is a Result as JSON, with what its tool still needs to know of it.
type encoded[Result any] struct {
	json    []byte
	empty   bool // a caller that can wait should go on waiting
	headers protocol.Headers
}

func encodeResult[Result any](result Result) encoded[Result] {
	return encoded[Result]{json: encode(&result)}
}

func encode(value any) []byte { return appendJSON(nil, value) }

// appendJSON leaves HTML unescaped, so that markers read as they are. It fails only for author text that has not
// been labelled, which is a fault in the code.
func appendJSON(buffer []byte, value any) []byte {
	buffer, err := json.Append(buffer, value, 0)
	if err != nil {
		panic(err)
	}
	return buffer
}

// flatResult is a tool's result without the SDK's nested marshallers, each of which would scan all of its text
// again. That scanning would nearly double the time that a cached read takes.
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

// flattenResults replaces each tool's successful result with a flatResult.
func flattenResults(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		nested, isToolResult := result.(*sdk.CallToolResult)
		if err != nil || !isToolResult || nested.IsError {
			return result, err
		}

		flat := &flatResult{
			Content:           [1]textBlock{{Type: "text", Text: nested.Content[0].(*sdk.TextContent).Text}},
			StructuredContent: nested.StructuredContent,
			ResultType:        "complete",
		}
		flat.SetMeta(nested.Meta)
		return flat, nil
	}
}
