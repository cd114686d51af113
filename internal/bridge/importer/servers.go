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
	}
	if err != nil {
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

// location is where a client keeps a server's entry.
type location struct {
	files []string
	// project, if set, names the section of the file that holds the entry.
	project string
	name    string
}

// FindServer looks up an id of the form SOURCE:SCOPE:NAME, where some scopes have a place before the name.
func FindServer(id string) (name string, server provider.Server, err error) {
	at, err := locate(id)
	if err != nil {
		return "", server, err
	}

	for _, file := range at.files {
		var config struct {
			serverList
			Projects map[string]serverList
		}
		if err := readJSON(file, &config); err != nil {
			return "", server, err
		}

		list := config.serverList
		if at.project != "" {
			list = config.Projects[at.project]
		}
		for _, entry := range []json.RawMessage{list.Servers[at.name], list.Others[at.name]} {
			if entry != nil {
				err := json.Unmarshal(entry, &server)
				return at.name, server, err
			}
		}
	}
	return "", server, fmt.Errorf("there is no MCP server %q in %s", at.name, strings.Join(at.files, " or "))
}

func locate(id string) (location, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return location{}, err
	}

	source, rest, _ := strings.Cut(id, ":")
	scope, name, _ := strings.Cut(rest, ":")

	// A place can hold colons, so the name is what follows the last.
	var place string
	if colon := strings.LastIndex(name, ":"); colon >= 0 && scope != "global" {
		place = name[:colon]
		name = name[colon+1:]
	}

	switch source + ":" + scope {
	case "claude-code:global", "claude-code:project":
		return location{files: []string{filepath.Join(user, ".claude.json")}, project: place, name: name}, nil
	case "cursor:global":
		return location{files: []string{filepath.Join(user, ".cursor", "mcp.json")}, name: name}, nil
	case "workspace:workspace":
		if !filepath.IsAbs(place) {
			place = "."
		}
		files := []string{
			filepath.Join(place, ".mcp.json"),
			filepath.Join(place, ".cursor", "mcp.json"),
			filepath.Join(place, ".vscode", "mcp.json"),
		}
		return location{files: files, name: name}, nil
	}
	return location{}, errors.New("sourceMcpId is claude-code:global:NAME, claude-code:project:PATH:NAME, " +
		"cursor:global:NAME or workspace:workspace:PATH:NAME")
}
