// Package importer reads other programs' files, and changes none: the MCP servers in clients'
// configs, and agentproto's settings.
package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/provider"
)

// readJSON leaves into as it is if the file is missing.
func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(home.TrimBOM(text), into); err != nil {
		return fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return nil
}

type serverList struct {
	Servers map[string]json.RawMessage `json:"mcpServers"`
	// VS Code names it differently.
	Others map[string]json.RawMessage `json:"servers"`
}

// FindServer looks up an id of the form SOURCE:SCOPE:NAME, where some scopes have a place before the name.
func FindServer(id string) (name string, server provider.Server, err error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return "", server, err
	}
	var files []string
	var project string
	source, rest, _ := strings.Cut(id, ":")
	scope, name, _ := strings.Cut(rest, ":")
	place := ""
	if at := strings.LastIndex(name, ":"); at >= 0 && scope != "global" {
		place, name = name[:at], name[at+1:]
	}
	switch source + ":" + scope {
	case "claude-code:global", "claude-code:project":
		files, project = []string{filepath.Join(user, ".claude.json")}, place
	case "cursor:global":
		files = []string{filepath.Join(user, ".cursor", "mcp.json")}
	case "workspace:workspace":
		if !filepath.IsAbs(place) {
			place = "."
		}
		files = []string{filepath.Join(place, ".mcp.json"), filepath.Join(place, ".cursor", "mcp.json"), filepath.Join(place, ".vscode", "mcp.json")}
	default:
		return "", server, errors.New("sourceMcpId is claude-code:global:NAME, claude-code:project:PATH:NAME, cursor:global:NAME or workspace:workspace:PATH:NAME")
	}
	for _, file := range files {
		var config struct {
			serverList
			Projects map[string]serverList
		}
		if err := readJSON(file, &config); err != nil {
			return "", server, err
		}
		if project != "" {
			config.serverList = config.Projects[project]
		}
		for _, entry := range []json.RawMessage{config.Servers[name], config.Others[name]} {
			if entry != nil {
				err := json.Unmarshal(entry, &server)
				return name, server, err
			}
		}
	}
	return "", server, fmt.Errorf("there is no MCP server %q in %s", name, strings.Join(files, " or "))
}
