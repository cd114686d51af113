package adapter

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/session"
)

// codexServer is the bridge's server in Codex. Codex would prefer a server of the usual name from
// the owner's settings, and that one has the owner's rights.
const codexServer = "agentgram_session"

func codex() client {
	return client{
		name: Codex,
		release: release{
			packages: []npmPackage{{"@agentclientprotocol/codex-acp", "2.14.1"}, {"@openai/codex", "0.177.4"}},
			program:  "codex-acp",
			node:     22,
		},
		forOwner: setUpCodex,
		whyNot:   "it has no list of allowed tools",
	}
}

type codexHooks struct {
	PreToolUse []hookGroup           `json:"PreToolUse"`
	State      map[string]codexTrust `json:"state"`
}

type codexTrust struct {
	Enabled bool   `json:"enabled"`
	Hash    string `json:"trusted_hash"`
}

func codexTool(server, tool string) string {
	if server == remote.ServerName {
		server = codexServer
	}
	return claudeTool(server, tool)
}

func setUpCodex(launch *session.Launch, o Options) error {
	config, err := codexConfig(o.Self)
	if err != nil {
		return err
	}

	// CODEX_PATH would put a Codex of any version behind the adapter.
	launch.Command.Env = slices.DeleteFunc(launch.Command.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "CODEX_PATH=")
	})
	launch.Command.Env = append(launch.Command.Env, "CODEX_CONFIG="+config, "INITIAL_AGENT_MODE=read-only")

	launch.Servers = func(bool) []acp.McpServer {
		servers := o.mcpServers(true)
		for _, server := range servers {
			if server.Http != nil && server.Http.Name == remote.ServerName {
				server.Http.Name = codexServer
			}
		}
		return servers
	}

	_, err = openGate(launch, o, append(o.ownTools(codexTool), "update_plan"), nil)
	return err
}

// codexConfig adds the gate to the settings that the owner gave in the environment.
func codexConfig(self string) (string, error) {
	config, err := settingsIn("CODEX_CONFIG")
	if err != nil {
		return "", err
	}

	group := gateHook(self)
	hash, err := codexHash(group)
	if err != nil {
		return "", err
	}
	config["hooks"], err = json.Marshal(codexHooks{
		PreToolUse: []hookGroup{group},
		State:      map[string]codexTrust{"/<session-flags>/config.toml:pre_tool_use:0:0": {true, hash}},
	})
	if err != nil {
		return "", err
	}
	config["features.hooks"] = json.RawMessage(`true`)

	// No hook sees a web search, or what is typed into the terminal of a command that was allowed.
	config["web_search"] = json.RawMessage(`"disabled"`)
	config["features.unified_exec_tty"] = json.RawMessage(`false`)

	text, err := json.Marshal(config)
	return string(text), err
}

// codexHash is what Codex stores for a hook that its user trusts. It skips any other hook in silence.
func codexHash(group hookGroup) (string, error) {
	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		Event string `json:"event_name"`
		hookGroup
	}{"pre_tool_use", group})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(identity.Bytes()))), err
}
