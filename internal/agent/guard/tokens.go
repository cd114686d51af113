package guard

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
	"agentgram/internal/agent/sandbox"
)

// tokenFolders hold the member tokens, the bridge's tokens a local wire's keys, and the personal
// wire's token and key.
func tokenFolders(dirs home.Dirs) []string {
	return []string{
		filepath.Join(dirs.Config, "wires"),
		filepath.Join(dirs.State, "bridge"),
		filepath.Join(dirs.State, "server"),
		personal.At(dirs).Dir,
	}
}

// checkTokens keeps the file tools of an unguarded conversation away from Agentgram's tokens.
func checkTokens(dirs home.Dirs, e event) error {
	tool := e.tool()
	switch tool.kind {
	case reads, writes, searches:
		return checkTokenPath(dirs, e.Dir, e.input.text(tool.path), tool.readsFolder)
	case patches:
		for _, path := range patchPaths(e.input.text("command")) {
			if err := checkTokenPath(dirs, e.Dir, path, false); err != nil {
				return err
			}
		}
	case shell:
		return checkTokenCommand(dirs, e.input.text("command"))
	case skill:
		return checkTokenCommand(dirs, e.input.text("args")) // They can include a file by @name.
	case unknown:
		if e.Tool == "read_many_files" {
			return checkTokenPath(dirs, e.Dir, ".", true)
		}
	}
	return nil
}

// checkTokenPath judges a path as given to a tool that was called in dir. readsFolder says that the tool reads
// every file under it.
func checkTokenPath(dirs home.Dirs, dir, path string, readsFolder bool) error {
	targets, err := targetsOf(dir, path)
	if err != nil {
		return err
	}

	for _, folder := range tokenFolders(dirs) {
		resolved, err := filepath.EvalSymlinks(folder)
		if err != nil {
			continue // It does not exist, or the client cannot open it either.
		}
		resolved = strings.ToLower(resolved)

		for _, target := range targets {
			if sandbox.Within(resolved, target) && !isBridgeWork(resolved, target) {
				return errTokens(folder)
			}
			if readsFolder && sandbox.Within(target, resolved) {
				return fmt.Errorf("%w. Search a folder that does not hold it", errTokens(folder))
			}
		}
	}
	return nil
}

// isBridgeWork tells whether a path is in the folders where the bridge's agents work and get their attachments.
func isBridgeWork(folder, path string) bool {
	return filepath.Base(folder) == "bridge" &&
		(sandbox.Within(folder+"/work", path) || sandbox.Within(folder+"/files", path))
}

// targetsOf returns the real paths that a client could take a path for, in lower case, since some file systems
// ignore case. Clients trim, expand and decode paths, each in its own way.
func targetsOf(dir, path string) ([]string, error) {
	trimmed := strings.Trim(strings.TrimSpace(path), "\uFEFF\"'@")
	trimmed = strings.TrimPrefix(strings.ReplaceAll(trimmed, "\x00", ""), "file://")
	decoded, err := url.PathUnescape(trimmed)
	if err != nil {
		decoded = trimmed
	}

	var readings []string
	for _, reading := range []string{path, trimmed, decoded, strings.ReplaceAll(decoded, `\`, "")} {
		reading = home.Expand(reading)
		if !filepath.IsAbs(reading) {
			reading = dir + "/" + reading
		}
		readings = append(readings, reading, filepath.Clean(reading))
	}
	slices.Sort(readings)

	var targets []string
	for _, reading := range slices.Compact(readings) {
		target, err := sandbox.RealPath(reading)
		if _, cannotOpen := errors.AsType[syscall.Errno](err); cannotOpen {
			continue // The client will meet the same error.
		}
		if err != nil {
			return nil, err
		}
		targets = append(targets, strings.ToLower(target))
	}
	return targets, nil
}

// checkTokenCommand refuses a command that names a folder of tokens, since Codex reads files with its shell and
// does not ask first. It cannot know what else a command opens.
func checkTokenCommand(dirs home.Dirs, command string) error {
	// The bridge's agents name the folders where they work and get their attachments.
	command = strings.NewReplacer("/bridge/work/", "/", "/bridge/files/", "/").Replace(command)

	for _, folder := range tokenFolders(dirs) {
		fromHome := strings.TrimPrefix(folder, os.Getenv("HOME")+"/")
		if strings.Contains(fromHome, "/") && strings.Contains(command, fromHome) {
			return errTokens(folder)
		}
	}
	return nil
}

func errTokens(folder string) error {
	return fmt.Errorf("%s holds Agentgram's tokens, which no agent needs to see", folder)
}
