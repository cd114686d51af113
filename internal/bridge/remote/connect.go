package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/protocol"
	"agentgram/internal/version"
)

// ServerName is what the bridge's tools are called in a client's settings.
const ServerName = "agentgram-bridge"

// actsAsCaller reports whether a tool's sessionId is, unless given, that of the calling conversation.
func actsAsCaller(tool string) bool {
	return slices.Contains([]string{"transmit_message", "message_owner", "inbound_next", "wire_follow", "binding_set"}, tool)
}

// withSession adds a sessionId to arguments that have none.
func withSession(arguments json.RawMessage, id string) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil || fields == nil {
		fields = map[string]json.RawMessage{}
	}
	if given := string(fields["sessionId"]); given == "" || given == "null" || given == `""` {
		fields["sessionId"], _ = json.Marshal(id)
	}
	return fields
}

// Connect serves the bridge's tools to one client. It looks for the bridge at each call, so
// either may start first, and the bridge may restart.
func Connect(ctx context.Context, transport sdk.Transport, catalog protocol.Catalog, runtimeFile, project string) error {
	server := sdk.NewServer(&sdk.Implementation{Name: ServerName, Version: version.String()}, &sdk.ServerOptions{
		Instructions: catalog.Instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	for _, tool := range catalog.Tools {
		fill := actsAsCaller(tool.Name) && !InSession()
		if schema := protocol.SchemaOf(tool); fill {
			schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return name == "sessionId" })
			schema.Properties["sessionId"].Description = "Leave it out to mean this conversation"
			tool.InputSchema = schema
		}
		server.AddTool(tool, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			var arguments any = request.Params.Arguments
			if fill {
				arguments = withSession(request.Params.Arguments, ProjectSession(project))
			}
			var result json.RawMessage
			err := Call(ctx, runtimeFile, tool.Name, arguments, &result)
			if refusal, ok := errors.AsType[*protocol.Refusal](err); ok {
				result = json.RawMessage(refusal.Text)
			} else if err != nil {
				result, _ = json.Marshal(map[string]string{"error": err.Error()})
			}
			return &sdk.CallToolResult{IsError: err != nil, Content: []sdk.Content{&sdk.TextContent{Text: string(result)}}}, nil
		})
	}
	if err := server.Run(ctx, transport); ctx.Err() == nil {
		return err
	}
	return nil
}

// Reason is what a refusal of the bridge's says, in a line for a person.
func Reason(refusal *protocol.Refusal) string {
	var fields struct {
		Error, Suggestion string
		Telegram          string `json:"telegram_error"`
	}
	_ = json.Unmarshal([]byte(refusal.Text), &fields) // some refusals are plain text
	return strings.TrimSuffix(cmp.Or(fields.Error, fields.Telegram, refusal.Text)+". "+fields.Suggestion, ". ")
}

// Call finds the bridge and runs one tool.
func Call(ctx context.Context, runtimeFile, tool string, arguments, result any) error {
	conn, err := Find(runtimeFile)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Call(ctx, tool, arguments, result)
}
