package gate

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

// Variable holds a gate's URL in the environment of its agent.
const Variable = "AGENTGRAM_BRIDGE_GATE"

var errUnreachable = errors.New("this call was refused, because the bridge did not answer")

// denial is the output with which a hook stops a call.
type denial struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason"`
}

// Hook takes a client's event to the gate at url. It writes nothing for a call that may run, which
// leaves the client's own rules in force.
func Hook(ctx context.Context, url string, event io.Reader, output io.Writer) error {
	refusal := ask(ctx, url, event)
	if refusal == nil {
		return nil
	}

	return json.NewEncoder(output).Encode(map[string]denial{
		"hookSpecificOutput": {Event: "PreToolUse", Decision: "deny", Reason: refusal.Error()},
	})
}

// ask returns nil only if the call may run.
func ask(ctx context.Context, url string, event io.Reader) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, event)
	if err != nil {
		return errUnreachable
	}

	// The error itself would show the URL, and with it the gate's secret.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errUnreachable
	}
	defer response.Body.Close()

	if response.StatusCode == http.StatusOK {
		return nil
	}
	reason, _ := io.ReadAll(response.Body)
	return errors.New(strings.TrimSpace(string(reason)))
}
