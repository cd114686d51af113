package guard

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
func (g Guard) ConfigPath() string { return filepath.Join(g.Dirs.Config, "guard.json") }

func (g Guard) config() (config Config, err error) {
	if _, err := home.Read(g.ConfigPath(), &config); err != nil {
		return Config{}, err
	}
	for _, paths := range [][]string{config.Read, config.Write} {
		for i, opened := range paths {
			if opened = strings.TrimSpace(opened); opened == "~" || strings.HasPrefix(opened, "~/") {
				opened = os.Getenv("HOME") + opened[1:]
			}
			if !filepath.IsAbs(opened) {
				return Config{}, fmt.Errorf("%s: the path %q must start with / or ~/", g.ConfigPath(), opened)
			}
			if paths[i], err = sandbox.RealPath(opened); err != nil {
				return Config{}, fmt.Errorf("%s: %w", g.ConfigPath(), err)
			}
		}
	}
	return config, nil
}

func (c Config) allowsTool(name string) bool {
	return slices.ContainsFunc(c.AllowTools, func(pattern string) bool {
		matches, _ := path.Match(strings.TrimSpace(pattern), name) // a malformed pattern matches nothing
		return matches
	})
}

// reach is what a task may touch, for its commands and its file tools alike.
func (g Guard) reach(task *taskstore.Task, config Config) (sandbox.Spec, error) {
	spec := sandbox.Spec{Write: append([]string{task.Dir()}, config.Write...), Read: config.Read, Network: config.Network}
	for _, private := range []string{os.Getenv("HOME"), task.Project, g.Dirs.Config, g.Dirs.State} {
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
