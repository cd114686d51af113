package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
)

// Intercept returns a sender that gives one tool's calls to handle, and all others to next.
//
// The handler forwards its call by calling the same tool on the sender that it is given. It may return the tool's
// result, or a struct that embeds the result and adds to it. Arguments and result fields that the types do not
// have pass through unchanged, so a server can be newer than its proxy.
func Intercept[Args, Result, Returned any](
	next Sender,
	tool Tool[Args, Result],
	handle func(ctx context.Context, args Args, next Sender) (Returned, error),
) Sender {
	params := ParametersOf[Args]()

	return SendFunc(func(ctx context.Context, request Request) (Response, error) {
		if request.Tool != tool.Name() {
			return next.Send(ctx, request)
		}
		args, err := params.DecodeKnown(request.Arguments)
		if err != nil {
			return Response{}, err
		}

		call := &interceptedCall[Result]{next: next, request: request, known: params.list}
		returned, err := handle(ctx, args, call)
		if err != nil {
			return Response{}, err
		}
		return call.respond(returned)
	})
}

// interceptedCall is the sender that a handler gets. It keeps what the handler's types leave out.
type interceptedCall[Result any] struct {
	next     Sender
	request  Request
	known    parameters
	response Response // the latest to the intercepted tool
}

func (c *interceptedCall[Result]) Send(ctx context.Context, request Request) (Response, error) {
	request.Meta = c.request.Meta
	request.Header = c.request.Header
	if request.Tool != c.request.Tool {
		return c.next.Send(ctx, request)
	}

	arguments := Fields{}
	for name, value := range c.request.Arguments {
		if !c.known.has(name) {
			arguments[name] = value
		}
	}
	maps.Copy(arguments, request.Arguments)
	request.Arguments = arguments

	response, err := c.next.Send(ctx, request)
	c.response = response
	return response, err
}

// respond lays what the handler changed over the response that it got, if it forwarded its call.
func (c *interceptedCall[Result]) respond(returned any) (Response, error) {
	text, err := marshal(returned)
	if err != nil {
		return Response{}, err
	}

	if c.response.Text != "" {
		var known Result
		if err := decodeResult(c.request.Tool, c.response, &known); err != nil {
			return Response{}, err
		}
		text = overlay(json.RawMessage(c.response.Text), Encode(known), text)
	}
	return Response{Text: string(text), Structured: true, headers: c.response.headers}, nil
}

// overlay makes in original the changes that lead from before to after, in objects of any depth.
func overlay(original, before, after json.RawMessage) json.RawMessage {
	if bytes.Equal(before, after) {
		return original
	}
	merged := objectIn(original)
	old := objectIn(before)
	changed := objectIn(after)
	if merged == nil || old == nil || changed == nil {
		return after
	}

	for name := range old {
		if changed[name] == nil {
			delete(merged, name)
		}
	}
	for name, value := range changed {
		if !bytes.Equal(old[name], value) {
			merged[name] = overlay(merged[name], old[name], value)
		}
	}
	return Encode(merged)
}

// objectIn returns nil for a value that is not an object.
func objectIn(value json.RawMessage) Fields {
	var fields Fields
	if err := json.Unmarshal(value, &fields); err != nil {
		return nil
	}
	return fields
}
