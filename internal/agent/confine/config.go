package confine

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

// Config is what the owner opens to guarded conversations.
type Config struct {
	home.Format
	AllowTools []string `json:"allow_tools"` // names, with * for any text
	Read       []string `json:"read"`
	Write      []string `json:"write"`
	Network    bool     `json:"network"`
}

// ConfigPath is the file that holds the Config. It need not exist.
func ConfigPath(dirs home.Dirs) string { return filepath.Join(dirs.Config, "guard.json") }

// ReadConfig returns the owner's Config, with real paths in it.
func ReadConfig(dirs home.Dirs) (Config, error) {
	var config Config
	if _, err := home.Read(ConfigPath(dirs), &config); err != nil {
		return Config{}, err
	}

	for _, paths := range [][]string{config.Read, config.Write} {
		for i, written := range paths {
			resolved, err := resolve(written)
			if err != nil {
				return Config{}, fmt.Errorf("%s: %w", ConfigPath(dirs), err)
			}
			paths[i] = resolved
		}
	}
	return config, nil
}

func resolve(written string) (string, error) {
	expanded := home.Expand(strings.TrimSpace(written))
	if !filepath.IsAbs(expanded) {
		return "", fmt.Errorf("the path %q must start with / or ~/", expanded)
	}
	return sandbox.RealPath(expanded)
}

// AllowsTool tells whether the owner has opened a tool that the guard would deny.
func (c Config) AllowsTool(name string) bool {
	return slices.ContainsFunc(c.AllowTools, func(pattern string) bool {
		matches, _ := path.Match(strings.TrimSpace(pattern), name) // A malformed pattern matches nothing.
		return matches
	})
}

// Spec is what a task may touch, for its commands and its file tools alike.
func (c Config) Spec(dirs home.Dirs, task *taskstore.Task) (sandbox.Spec, error) {
	return c.spec(dirs, placeOf(task))
}

func (c Config) spec(dirs home.Dirs, place Place) (sandbox.Spec, error) {
	spec := sandbox.Spec{Write: append([]string{place.Worktree}, c.Write...), Read: c.Read, Network: c.Network}
	for _, private := range []string{os.Getenv("HOME"), place.Project, dirs.Config, dirs.State} {
		if private == "" {
			continue
		}
		resolved, err := sandbox.RealPath(private)
		if err != nil {
			return sandbox.Spec{}, err
		}
		spec.Hide = append(spec.Hide, resolved)
	}
	return spec, nil
}
