package bridgetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// useTool obeys "tool NAME ARGUMENTS": it asks for that call, and says what came of it.
func (a *scripted) useTool(ctx context.Context, id acp.SessionId, line string) {
	name, arguments, _ := strings.Cut(line, " ")
	call := acp.ToolCallId(rand.Text())
	a.update(ctx, id, acp.StartToolCall(call, name, acp.WithStartRawInput(json.RawMessage(arguments))))

	answer, _ := a.conn.Load().RequestPermission(ctx, acp.RequestPermissionRequest{
		SessionId: id,
		ToolCall:  acp.ToolCallUpdate{ToolCallId: call},
		Options: []acp.PermissionOption{
			{OptionId: "ran", Name: "Yes", Kind: acp.PermissionOptionKindAllowOnce},
			{OptionId: "skipped", Name: "No", Kind: acp.PermissionOptionKindRejectOnce},
		},
	})
	if answer.Outcome.Selected != nil {
		a.say(ctx, id, string(answer.Outcome.Selected.OptionId)+" "+name+"\n")
	}
}

// askForm obeys "form SCHEMA": it has that form filled in, and says the answer as JSON.
func (a *scripted) askForm(ctx context.Context, id acp.SessionId, schema string) {
	form := Object{
		"mode":            "form",
		"sessionId":       id,
		"message":         "Please choose.",
		"requestedSchema": json.RawMessage(schema),
	}

	var request acp.CreateElicitationRequest
	if err := json.Unmarshal(JSON(form), &request); err != nil {
		a.say(ctx, id, "failed: "+err.Error())
		return
	}

	answer, err := a.conn.Load().CreateElicitation(ctx, request)
	if err != nil {
		a.say(ctx, id, "failed: "+err.Error())
		return
	}
	a.say(ctx, id, "form: `"+string(JSON(answer))+"`")
}
