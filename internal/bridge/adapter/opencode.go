package adapter

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"net/url"

	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/session"
)

//go:embed opencode.js
var openCodePlugin string

func openCode() client {
	return client{
		name: OpenCode,
		release: release{
			packages: []npmPackage{{"opencode-ai", "1.19.5"}},
			program:  "opencode",
			args:     []string{"acp"},
		},
		forOwner: setUpOpenCode,
		whyNot:   "its login cannot be kept outside its sandbox",
	}
}

func openCodeTool(server, tool string) string { return server + "_" + tool }

func setUpOpenCode(launch *session.Launch, _ installation, o Options) error {
	plugin, err := writeSettings(o.HomeDir, "gate.js", []byte(openCodePlugin))
	if err != nil {
		return err
	}
	config, err := openCodeConfig(plugin)
	if err != nil {
		return err
	}

	launch.Command.Env = append(launch.Command.Env,
		"OPENCODE_CONFIG_CONTENT="+config,
		// OpenCode also listens on a port, where any program could otherwise drive the session.
		"OPENCODE_SERVER_PASSWORD="+rand.Text(),
	)

	g, err := openGate(launch, o, append(o.ownTools(openCodeTool), "todowrite"), map[string]gate.Reader{
		"read": {Path: "filePath"},
		"glob": {Path: "path", Glob: "pattern"},
		"grep": {Path: "path", Glob: "include"},
	})
	if err != nil {
		return err
	}
	requireHook(launch, g, o)
	return nil
}

// openCodeConfig adds a plugin to the settings that the owner gave in the environment.
func openCodeConfig(plugin string) (string, error) {
	config, err := settingsIn("OPENCODE_CONFIG_CONTENT")
	if err != nil {
		return "", err
	}

	var plugins []json.RawMessage
	_ = json.Unmarshal(config["plugin"], &plugins) // usually there are none

	location := url.URL{Scheme: "file", Path: plugin}
	ours, err := json.Marshal(location.String())
	if err != nil {
		return "", err
	}
	config["plugin"], err = json.Marshal(append(plugins, ours))
	if err != nil {
		return "", err
	}

	text, err := json.Marshal(config)
	return string(text), err
}
