package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
)

// ErrNotSetUp means that Install has never run for the client.
var ErrNotSetUp = errors.New("it is not set up")

// Check says what keeps the client from running the tools and the guard as Install would leave them.
func (s Setup) Check() error {
	var installed record
	found, err := home.Read(s.recordPath(), &installed)
	if err != nil {
		return err
	}
	if !found || len(installed.Files) == 0 { // the bridge alone brings no skills
		return ErrNotSetUp
	}

	if err := s.checkCurrent(installed); err != nil {
		return err
	}
	return s.checkHooksRun()
}

// checkCurrent compares the hooks and the skills with what this program would install.
func (s Setup) checkCurrent(installed record) error {
	const again = "run `agentgram setup %s` again, with the flags that you gave it"

	wanted, files, err := s.wanted()
	if err != nil {
		return err
	}
	for _, entry := range wanted {
		doc, err := s.open(entry.File)
		if err != nil {
			return err
		}

		// A server's entry depends on setup's flags, and its owner may have edited it.
		isServer := !entry.InList
		missing, _, err := doc.add(entry, isServer)
		if err != nil {
			return fmt.Errorf("%s: %w", entry.File, err)
		}
		if missing {
			return fmt.Errorf("%s has no %s that runs %s: "+again,
				entry.File, strings.Join(entry.Path, "."), s.Program, s.Client)
		}
	}

	for path, text := range files {
		if slices.Contains(installed.Files, path) && !isCurrent(path, text) {
			return fmt.Errorf("its skills are missing, or from another version: "+again, s.Client)
		}
	}
	return nil
}

// checkHooksRun looks for the settings under which each client skips hooks in silence.
func (s Setup) checkHooksRun() error {
	if s.Client == guard.Codex {
		return s.checkCodexTrust()
	}

	path := s.places().hooks
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err = hujson.Standardize(home.TrimBOM(text))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	var settings struct {
		DisableAllHooks bool
		HooksConfig     struct{ Enabled *bool }
	}
	if err := json.Unmarshal(text, &settings); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	if settings.DisableAllHooks {
		return fmt.Errorf("hooks are switched off, so nothing is guarded: remove disableAllHooks from %s", path)
	}
	if enabled := settings.HooksConfig.Enabled; enabled != nil && !*enabled {
		return fmt.Errorf("hooks are switched off, so nothing is guarded: remove hooksConfig.enabled from %s", path)
	}
	return nil
}

func (s Setup) checkCodexTrust() error {
	hooks, err := s.GuardHooks()
	if err != nil {
		return err
	}
	config, err := os.ReadFile(s.places().servers)
	if err != nil {
		return err
	}

	trusted := TrustedCodexHooks(hooks["SessionStart"][0].Hooks[0], hooks[s.Client.ToolEvent()][0].Hooks[0])
	for _, trust := range trusted.State {
		if !strings.Contains(string(config), trust.Hash) {
			return errors.New("its hooks are not trusted, so nothing is guarded: " +
				"start `codex`, and trust both in /hooks")
		}
	}
	return nil
}
