package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/protocol"
)

// ServerName is what the bridge's tools are called in a client's settings.
const ServerName = "agentgram-bridge"

// AlwaysLoad has Claude Code show a tool from the start: a verbatim turn comes without its list of
// the tools that it loads on demand.
func AlwaysLoad() sdk.Meta { return sdk.Meta{"anthropic/alwaysLoad": true} }

// actsAsCaller reports whether a tool's sessionId is, unless given, that of the calling conversation.
func actsAsCaller(tool string) bool {
	switch tool {
	case "transmit_message", "message_owner", "inbound_next", "wire_follow", "binding_set":
		return true
	}
	return false
}

// fillSession adds a sessionId to arguments that have none.
func fillSession(arguments protocol.Fields, id string) {
	if arguments.Text("sessionId") == "" {
		arguments.Set("sessionId", id)
	}
}

// Connect serves the bridge's tools to one client. It looks for the bridge at each call, so
// either may start first, and the bridge may restart.
func Connect(
	ctx context.Context, transport sdk.Transport, catalog protocol.Catalog, runtimeFile, project string,
) error {
	// A session that the bridge started is known by its token.
	fills := func(tool string) bool { return actsAsCaller(tool) && !InSession() }

	show := func(tool *sdk.Tool, schema *jsonschema.Schema) bool {
		if fills(tool.Name) {
			schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return name == "sessionId" })
			schema.Properties["sessionId"].Description = "Leave it out to mean this conversation"
		}
		return true
	}

	send := func(ctx context.Context, request protocol.Request) (protocol.Response, error) {
		if fills(request.Tool) {
			fillSession(request.Arguments, ProjectSession(project))
		}

		bridge, err := Find(runtimeFile)
		if err != nil {
			return protocol.Response{}, asBridgeRefusal(err)
		}
		defer bridge.Close()

		response, err := bridge.Send(ctx, request)
		return response, asBridgeRefusal(err)
	}

	proxy := protocol.Proxy{Name: ServerName, Catalog: catalog, Sender: protocol.SendFunc(send), Show: show}
	return proxy.Run(ctx, transport)
}

// refusalText holds the fields in which the bridge's tools say what went wrong.
type refusalText struct {
	Error      string `json:"error"`
	Suggestion string `json:"suggestion,omitempty"`
	Telegram   string `json:"telegram_error,omitempty"`
}

// asBridgeRefusal gives a failure to reach the bridge the shape of the bridge's own refusals.
func asBridgeRefusal(err error) error {
	if _, isRefusal := protocol.AsRefusal(err); err == nil || isRefusal {
		return err
	}
	return &protocol.Refusal{Text: string(protocol.Encode(refusalText{Error: err.Error()}))}
}

// Reason is what a refusal of the bridge's says, in a line for a person.
func Reason(refusal *protocol.Refusal) string {
	var fields refusalText
	_ = json.Unmarshal([]byte(refusal.Text), &fields) // some refusals are plain text

	reason := cmp.Or(fields.Error, fields.Telegram, refusal.Text)
	return strings.TrimSuffix(reason+". "+fields.Suggestion, ". ")
}

// Call finds the bridge and runs one tool.
func Call(ctx context.Context, runtimeFile, tool string, arguments, result any) error {
	bridge, err := Find(runtimeFile)
	if err != nil {
		return err
	}
	defer bridge.Close()
	return bridge.Call(ctx, tool, arguments, result)
}
