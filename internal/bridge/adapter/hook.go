package adapter

import (
	"context"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/setup"
	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/session"
)

// hookTimeout, in seconds, outlasts any wait for a person. A client may run a call whose hook timed out.
const hookTimeout = 24 * 60 * 60

// gateHook has no matcher, so it sees every tool.
func gateHook(self string) setup.HookGroup {
	// It refuses the call also if the program crashes or is missing.
	command := guard.Quote(self, "bridge", "gate") + " || { echo The hook of the bridge failed. >&2; exit 2; }"
	return setup.HookGroup{Hooks: []setup.Handler{{Type: "command", Command: command, Timeout: hookTimeout}}}
}

// openGate gives a launch a gate that lasts as long as its process.
func openGate(launch *session.Launch, o Options, tools []string, readers map[string]gate.Reader) (*gate.Gate, error) {
	g, err := gate.Open(gate.Unasked{Tools: tools, Readers: readers, Folders: o.Folders}, o.Permit)
	if err != nil {
		return nil, err
	}

	launch.Command.Env = append(launch.Command.Env, gate.Variable+"="+g.URL)
	launch.Approved = g.Approved
	launch.Cleanup = g.Close
	return g, nil
}

// requireHook keeps every turn from an agent that has not shown that it runs the gate's hook.
func requireHook(launch *session.Launch, g *gate.Gate, o Options) {
	launch.Checks = append(launch.Checks, func(ctx context.Context, _ string) error {
		return g.AwaitHook(ctx, o.Clock)
	})
}
