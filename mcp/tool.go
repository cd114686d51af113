package mcp

import (
	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/protocol"
)

// traits are a tool's four hints, and two things that are not hints.
type traits uint8

const noTraits traits = 0

const (
	readOnly traits = 1 << iota
	destructive
	idempotent
	openWorld
	anonymous // may be called without a token although it writes
	unlisted  // for owners and programs, and not shown to models; always needs a token
)

func (t traits) has(trait traits) bool { return t&trait != 0 }

func (t traits) annotations() *sdk.ToolAnnotations {
	return &sdk.ToolAnnotations{
		ReadOnlyHint:    t.has(readOnly),
		DestructiveHint: new(t.has(destructive)),
		IdempotentHint:  t.has(idempotent) || t.has(readOnly),
		OpenWorldHint:   new(t.has(openWorld)),
	}
}

func (s *Server) needsToken(t traits) bool {
	if t.has(anonymous) {
		return false
	}
	return s.Private || !t.has(readOnly) || t.has(unlisted)
}

// add registers a tool.
func add[Args, Result any](
	s *Server,
	tool protocol.Tool[Args, Result],
	t traits,
	run func(*call, Args) (Result, error),
	description string,
) {
	addEncoded(s, tool, t, func(c *call, args Args) (encoded[Result], error) {
		result, err := run(c, args)
		if err != nil {
			return encoded[Result]{}, err
		}
		return encodeResult(result), nil
	}, description)
}

// addEncoded registers a tool that encodes its own result, in order to cache it.
func addEncoded[Args, Result any](
	s *Server,
	tool protocol.Tool[Args, Result],
	t traits,
	run func(*call, Args) (encoded[Result], error),
	description string,
) {
	params := protocol.ParametersOf[Args]()
	schema := params.Schema()
	if s.needsToken(t) {
		schema.Properties[tokenArgument] = &jsonschema.Schema{
			Type:        "string",
			Description: "Member token, unless sent as a header",
		}
	}

	for _, property := range schema.Properties {
		property.Description = s.wording.Replace(property.Description)
	}
	if t.has(unlisted) {
		s.unlisted = append(s.unlisted, tool.Name())
	}

	listed := &sdk.Tool{
		Name:        tool.Name(),
		Description: s.wording.Replace(description),
		InputSchema: schema,
		Annotations: t.annotations(),
	}
	s.sdk.AddTool(listed, s.handle(tool.Name(), func(c *call, given protocol.Fields) ([]byte, error) {
		c.takeToken(given)
		args, err := params.Decode(given)
		if err != nil {
			return nil, err
		}
		if err := s.identify(c, t); err != nil {
			return nil, err
		}

		result, err := run(c, args)
		if err == nil && s.needsToken(t) {
			s.noteKnown(c.by)
		}
		return result.json, err
	}))
}
