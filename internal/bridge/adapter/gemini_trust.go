package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/bridge/session"
)

const geminiTrustVariable = "GEMINI_CLI_TRUST_WORKSPACE"

// The levels in Gemini CLI's list of folders.
const (
	geminiTrustFolder = "TRUST_FOLDER"
	geminiTrustParent = "TRUST_PARENT"
	geminiDoNotTrust  = "DO_NOT_TRUST"
)

// trustGeminiFolder sees to it that Gemini CLI connects to the session's servers, which it does only
// in a folder that it trusts. Trust also has it run what the folder's own settings name. So where
// the owner has not decided, the bridge gives trust only to a folder without such settings.
func trustGeminiFolder(launch *session.Launch, dir string, owners geminiSettings) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	level, err := geminiTrustLevel(dir, owners)
	if err != nil {
		return err
	}

	const advice = "run `gemini` there once and trust the folder, or choose another"
	switch level {
	case geminiTrustFolder, geminiTrustParent:
		return nil
	case geminiDoNotTrust:
		return session.Final(fmt.Errorf("gemini is told not to trust %s, so it cannot use the bridge; %s", dir, advice))
	}

	path := geminiFolderSettings(dir)
	if path != "" {
		return session.Final(fmt.Errorf("gemini does not trust %s, which has settings in %s; %s", dir, path, advice))
	}

	launch.Command.Env = append(launch.Command.Env, geminiTrustVariable+"=true")
	return nil
}

// geminiTrustLevel is what the owner has decided about a folder, or "". As in Gemini CLI, the
// environment comes first, and in the list the longest entry that covers the folder.
func geminiTrustLevel(dir string, owners geminiSettings) (string, error) {
	switch {
	case os.Getenv(geminiTrustVariable) == "false" || os.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return geminiDoNotTrust, nil
	case os.Getenv(geminiTrustVariable) == "true" || owners.trustsAll:
		return geminiTrustFolder, nil
	}

	levels, err := readGeminiTrust()
	var longest string
	for entry, level := range levels {
		covered := entry
		if level == geminiTrustParent {
			covered = filepath.Dir(entry)
		}

		covered, missing := filepath.EvalSymlinks(covered)
		if missing == nil && sandbox.Within(covered, dir) && len(entry) > len(longest) {
			longest = entry
		}
	}
	return levels[longest], err
}

func readGeminiTrust() (levels map[string]string, err error) {
	usual := filepath.Join(geminiHome(), ".gemini", "trustedFolders.json")
	path := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), usual)

	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		text, err = hujson.Standardize(text)
	}
	if err == nil {
		err = json.Unmarshal(text, &levels)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return levels, nil
}

// geminiFolderSettings returns the first settings, apart from the owner's own, that trust in a
// folder would load: its .gemini, or an .env file there or above, which can set any variable.
func geminiFolderSettings(dir string) string {
	paths := []string{filepath.Join(dir, ".gemini"), filepath.Join(dir, ".env")}
	for above := dir; above != filepath.Dir(above); {
		above = filepath.Dir(above)
		paths = append(paths, filepath.Join(above, ".gemini", ".env"), filepath.Join(above, ".env"))
	}

	home, _ := filepath.EvalSymlinks(geminiHome())
	for _, path := range paths {
		isOwners := path == filepath.Join(home, ".env") || sandbox.Within(filepath.Join(home, ".gemini"), path)
		_, err := os.Lstat(path)
		if !isOwners && !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}
