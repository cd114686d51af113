// Package packages gives a task, which has no network, a part of its owner's package caches: the packages that are
// known to be public, and those that the offered commit depends on. The owner's other packages may be private.
package packages

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
)

// Caches are one task's package caches.
type Caches struct {
	Dir  string // links to the owner's files, which commands must only read
	Home string // the task's private home
}

// Fill makes the caches for a worktree, once.
func (c Caches) Fill(ctx context.Context, worktree string) error {
	unlock, err := home.Lock(c.Dir)
	if err != nil {
		return err
	}
	defer unlock()

	filled := filepath.Join(c.Dir, "filled")
	if _, err := os.Stat(filled); err == nil {
		return nil
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}

	var needs dependencies
	if _, err := home.Read(recordPath(worktree), &needs); err != nil {
		return err
	}
	err = errors.Join(c.fillGo(ctx, needs.Go), c.fillNPM(needs.NPM), c.fillMaven(), c.linkCargo())
	if err != nil {
		return err
	}
	return os.WriteFile(filled, nil, 0o600)
}

// Paths are what a command must be able to read.
func (c Caches) Paths() []string {
	paths := []string{c.Dir}
	for _, name := range cratesFolders() {
		paths = append(paths, filepath.Join(cargoHome(), name))
	}
	return paths
}

// Env points each package manager at the caches.
func (c Caches) Env(network bool) []string {
	// Java takes its home from the password file, not from $HOME.
	maven := "MAVEN_OPTS=-Duser.home=" + c.Home
	env := []string{"GRADLE_USER_HOME=" + c.Home + "/.gradle"}

	if !network {
		return append(env, maven, "GOPROXY="+c.goProxy()+",off", "npm_config_offline=true", "CARGO_NET_OFFLINE=true")
	}

	// npm and Maven cannot download into a cache that is read-only.
	return append(env,
		maven+" -Dmaven.repo.local="+c.Home+"/.m2/downloads",
		"npm_config_cache="+c.Home+"/.npm-downloads",
		"GOPROXY="+c.goProxy()+",https://proxy.golang.org,direct")
}

// linkInHome makes a symlink in the task's home, in place of any that is in its way.
func (c Caches) linkInHome(name, target string) error {
	root, err := os.OpenRoot(c.Home)
	if err != nil {
		return err
	}
	defer root.Close()

	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, err := root.Readlink(dir); err == nil {
			_ = root.Remove(dir) // If it stays, the next step fails.
		}
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	return root.Symlink(target, name)
}

// share puts the named files of the folder from, as far as they exist, into the folder to.
func share(from, to string, names ...string) error {
	for _, name := range names {
		if !filepath.IsLocal(name) {
			continue
		}
		source := filepath.Join(from, name)
		info, err := os.Lstat(source)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := linkOrCopy(source, filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

func linkOrCopy(source, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	err := os.Link(source, target)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}

	// The cache is on another file system. The copy gets its name only once it is whole.
	original, err := os.Open(source)
	if err != nil {
		return err
	}
	defer original.Close()

	partial, err := os.CreateTemp(filepath.Dir(target), "")
	if err != nil {
		return err
	}
	_, err = io.Copy(partial, original)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), target)
}

// filesUnder lists the files under dir, by their names in it. What cannot be read is left out.
func filesUnder(dir string) []string {
	var names []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// ownersFolder is where a variable points, or else the usual place in the owner's home.
func ownersFolder(variable, usual string) string {
	return cmp.Or(os.Getenv(variable), home.Expand(usual))
}
