//go:build e2e

package work_test

import (
	"fmt"
	"path/filepath"

	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/home"
)

// standInClaude is on PATH for all tests. The model that it is given is the script that it follows.
const standInClaude = `#!/bin/sh
for arg; do
	case $arg in
	auth) echo '{"loggedIn":true,"apiKeySource":"ANTHROPIC_API_KEY"}'; exit ;;
	--no-session-persistence) : > hook-ran; exit ;;
	--model=*) script=${arg#*=} ;;
	--resume=*) resumed=yes ;;
	--max-budget-usd=*) budget=${arg#*=} ;;
	esac
done
. "$script"
`

// claudeEvents are what a script can print. Like the real client's, its totals run over a whole conversation.
const claudeEvents = `
echo '{"type":"system","subtype":"init","session_id":"c1"}'
use_tool() { echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash"}]}}'; }
finish() {
	use_tool
	echo '{"type":"result","subtype":"success","result":"'"$1"'","total_cost_usd":'"${2:-0}"',
		"modelUsage":{"m":{"outputTokens":'"${3:-0}"'}}}' | tr -d '\n'; echo
}
refuse() { echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":'$1',"result":"No."}'; }
`

// claude is a client that runs the script for each turn, after doing what the guard's hook would.
func (r *rig) claude(script string) headless.Options {
	conversations := filepath.Join(r.membership.Dirs.State, "conversations")
	hook := fmt.Sprintf(`mkdir -p %[1]q; echo '{"session":"c1"}' > %[1]q/$$; mv %[1]q/$$ %[1]q/%s.json`,
		conversations, home.Key("c1"))

	whole := fmt.Sprintf("SHARED=%q\n%s\n%s%s%s\n", r.shared.Dir, hook, prelude, claudeEvents, script)
	return headless.Options{Client: "claude", Model: r.shared.Write("claude.sh", whole)}
}
