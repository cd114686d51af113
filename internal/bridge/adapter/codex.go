package adapter

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/setup"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/session"
)

const (
	codexPackage = "@openai/codex"
	// codexServer is the bridge's server in Codex. Codex would prefer a server of the usual name
	// from the owner's settings, and that one has the owner's rights.
	codexServer = "agentgram_session"
)

func codex() client {
	return client{
		name: Codex,
		release: release{
			packages: []npmPackage{{"@agentclientprotocol/codex-acp", "2.14.1"}, {codexPackage, "0.177.4"}},
			program:  "codex-acp",
			node:     22,
		},
		forOwner: setUpCodex,
		whyNot:   "it has no list of allowed tools",
	}
}

func codexTool(server, tool string) string {
	if server == remote.ServerName {
		server = codexServer
	}
	return claudeTool(server, tool)
}

func setUpCodex(launch *session.Launch, installed installation, o Options) error {
	config, err := codexConfig(o.Self)
	if err != nil {
		return err
	}
	launch.Command.Env = append(launch.Command.Env, "CODEX_CONFIG="+config, "INITIAL_AGENT_MODE=read-only")

	// Only a built-in adapter's own Codex is known.
	if installed.program != "" {
		wrapper, err := writeCodexWrapper(installed, o.HomeDir)
		if err != nil {
			return err
		}
		launch.Command.Env = append(launch.Command.Env, "CODEX_PATH="+wrapper)
	}

	launch.Servers = func(bool) []acp.McpServer {
		servers := o.mcpServers(true)
		for _, server := range servers {
			if server.Http != nil && server.Http.Name == remote.ServerName {
				server.Http.Name = codexServer
			}
		}
		return servers
	}

	g, err := openGate(launch, o, append(o.ownTools(codexTool), "update_plan"), nil)
	if err != nil {
		return err
	}
	// Codex runs its first hook only when a turn begins.
	launch.AfterTurn = g.CheckHook
	return nil
}

// writeCodexWrapper gives the overrides to Codex's whole process. The adapter shows the first
// message to a second thread too, for a title. That thread has tools, and does not get CODEX_CONFIG.
func writeCodexWrapper(installed installation, dir string) (string, error) {
	codex := filepath.Join(packageDir(codexPackage, installed.program), "bin", "codex.js")

	script := "#!/bin/sh\nexec " + guard.Quote(installed.command[0], codex) + ` "$@"`
	for key, value := range setup.CodexHookSettings() {
		script += " " + guard.Quote("-c", key+"="+value)
	}

	path, err := writeSettings(dir, "codex", []byte(script+"\n"))
	if err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o700) //nolint:gosec // it is a program
}

// codexConfig adds the gate to the settings that the owner gave in the environment.
func codexConfig(self string) (string, error) {
	config, err := settingsIn("CODEX_CONFIG")
	if err != nil {
		return "", err
	}
	for key, value := range setup.CodexHookSettings() {
		config[key] = json.RawMessage(value)
	}

	gate := gateHook(self).Hooks[0]
	config["hooks"], err = json.Marshal(setup.TrustedCodexHooks(gate, gate))
	if err != nil {
		return "", err
	}

	text, err := json.Marshal(config)
	return string(text), err
}
