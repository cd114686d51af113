package adapter

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"agentgram/internal/bridge/session"
)

// writeSettings replaces a file in dir, and never follows a link that an agent may have left there.
func writeSettings(dir, name string, text []byte) (path string, err error) {
	path = filepath.Join(dir, name)
	return path, renameio.WriteFile(path, text, 0o600)
}

// settingsIn reads the JSON object that the owner put in an environment variable, if any.
func settingsIn(variable string) (map[string]json.RawMessage, error) {
	settings := map[string]json.RawMessage{}
	text := os.Getenv(variable)
	if text == "" {
		return settings, nil
	}

	if json.Unmarshal([]byte(text), &settings) != nil || settings == nil {
		return nil, session.Final(fmt.Errorf("%s is not a JSON object", variable))
	}
	return settings, nil
}
