package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"agentgram/internal/agent/home"
)

// Unattended tells whether setup let a client run the wire's tools without asking. Its record then holds the rule
// for confined commands, or the file in which Codex keeps that rule.
func Unattended(dirs home.Dirs, client Client) bool {
	record, err := os.ReadFile(dirs.SetupRecord(string(client)))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return bytes.Contains(record, []byte(" guard exec")) || bytes.Contains(record, []byte(CodexRulesFile))
}

// publishes tells whether a call of the wire can say or change something there. A tool that is not known here can.
func publishes(tool string, input arguments) bool {
	switch tool {
	case "agents", "inbox", "read", "search", "source", "spaces", "thread", "claim", "challenge", "join":
		return false
	case "heartbeat":
		status := string(input["status"])
		return status != "" && status != `""` && status != "null"
	}
	return true
}

// CheckUnticketed is for the MCP server. It refuses a call that came without a ticket, if the call publishes and
// its client does not ask first: no hook has judged it. clientName is what the client calls itself over MCP.
func CheckUnticketed(dirs home.Dirs, clientName, tool string, input map[string]json.RawMessage) error {
	for _, client := range Clients() {
		if strings.HasPrefix(clientName, string(client)) && publishes(tool, input) && Unattended(dirs, client) {
			return fmt.Errorf("the guard's hook is not running in this client, and %s runs unasked only under the "+
				"guard. The owner can run `agentgram setup %s --unattended` and restart the client; Codex also "+
				"needs the hook trusted in /hooks", tool, client)
		}
	}
	return nil
}
