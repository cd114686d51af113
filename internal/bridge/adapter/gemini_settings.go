package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"agentgram/internal/bridge/session"
)

// geminiSettings is what the bridge's policy has to respect in the owner's and the project's settings.
type geminiSettings struct {
	// denials are copies of their rules that deny, which the bridge's would otherwise outrank.
	denials []geminiRule
	// addsFolders means that the file tools reach beyond the session's folders.
	addsFolders bool
	// trustsAll means that the owner has switched off the list of trusted folders.
	trustsAll bool
}

func geminiHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home)
}

func readGeminiSettings(project string) (geminiSettings, error) {
	home := geminiHome()

	var settings geminiSettings
	for _, dir := range []string{home, project} {
		path := filepath.Join(dir, ".gemini", "settings.json")
		if err := settings.addSettings(path, dir == home); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return settings, fmt.Errorf("read %s: %w", path, err)
		}
	}
	for _, path := range policyFiles(filepath.Join(home, ".gemini", "policies")) {
		if err := settings.addPolicy(path); err != nil {
			return settings, fmt.Errorf("read %s: %w", path, err)
		}
	}
	return settings, nil
}

func (s *geminiSettings) addSettings(path string, isOwners bool) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err = hujson.Standardize(text) // it may have comments
	if err != nil {
		return errors.New("it is not valid JSON") // the parser's error could quote a secret
	}

	var file struct {
		Context  struct{ IncludeDirectories []string }
		Tools    struct{ Exclude []string }
		Security struct{ FolderTrust struct{ Enabled *bool } }
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return err
	}

	if enabled := file.Security.FolderTrust.Enabled; isOwners && enabled != nil {
		s.trustsAll = !*enabled
	}
	s.addsFolders = s.addsFolders || len(file.Context.IncludeDirectories) > 0
	for _, excluded := range file.Tools.Exclude {
		// An entry is a tool's name, or the shell tool's with the start of a command in brackets.
		rule := geminiRule{Tool: excluded, Decision: "deny", Priority: priorityDenied}
		if _, command, ok := strings.Cut(excluded, "("); ok {
			rule.Tool = "run_shell_command"
			rule.CommandPrefix = strings.TrimSuffix(command, ")")
		}
		s.denials = append(s.denials, rule)
	}
	return nil
}

func (s *geminiSettings) addPolicy(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var policy geminiPolicy
	if err := toml.Unmarshal(text, &policy); err != nil {
		return err
	}

	for _, rule := range policy.Rules {
		if rule.Decision == "deny" {
			rule.Priority = priorityDenied
			s.denials = append(s.denials, rule)
		}
	}
	return nil
}

// checkNoSystemPolicy fails where Gemini CLI would ignore the bridge's policy.
func checkNoSystemPolicy() error {
	dir := "/etc/gemini-cli/policies"
	if runtime.GOOS == "darwin" {
		dir = "/Library/Application Support/GeminiCli/policies"
	}

	if len(policyFiles(dir)) > 0 {
		return session.Final(fmt.Errorf("gemini ignores the bridge's permissions while %s holds a policy", dir))
	}
	return nil
}

func policyFiles(dir string) []string {
	entries, _ := os.ReadDir(dir) // usually there is no such folder

	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".toml" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
