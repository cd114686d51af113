package client

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
)

// StoredCredentials lists the tokens on this machine, the personal wire's first. It starts no wire.
// A file that cannot be read is in the error, and hides none of the others.
func StoredCredentials(dirs home.Dirs) ([]Credentials, error) {
	wires := filepath.Join(dirs.Config, "wires")
	folders, failures := os.ReadDir(wires)
	if errors.Is(failures, fs.ErrNotExist) {
		failures = nil
	}

	files := []string{personal.At(dirs).File(credentialsFile)}
	for _, folder := range folders {
		if folder.IsDir() {
			files = append(files, filepath.Join(wires, folder.Name(), credentialsFile))
		}
	}

	var all []Credentials
	for _, file := range files {
		var credentials Credentials
		_, err := home.Read(file, &credentials)
		failures = errors.Join(failures, err)
		if err == nil && credentials.Token != "" && credentials.Wire != "" {
			all = append(all, credentials)
		}
	}
	return all, failures
}
