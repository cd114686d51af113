package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// fromHome is what a command sees of the owner's home: installed toolchains and downloaded
// packages, and none of the credentials that their managers keep beside them.
var fromHome = []string{
	".cargo/bin", ".cargo/registry", ".rustup", ".npm/_cacache", ".nvm/versions", ".bun/bin", ".pyenv/versions", ".pyenv/version",
	".pyenv/libexec", ".rbenv/versions", ".rbenv/version", ".rbenv/libexec", ".asdf/installs", ".local/share/mise/installs",
	".local/share/uv/python", ".sdkman/candidates", ".m2/repository",
}

// compilers are the programs whose whole installation is needed, wherever it is.
var compilers = []string{"go", "node", "python3", "ruby", "java", "mvn", "gradle", "rustc", "cc", "clang", "git", "php", "perl", "swift"}

type toolchains struct{ paths, env []string }

// findToolchains looks along the owner's PATH. It opens no folder that holds one of the private ones.
func findToolchains(ctx context.Context, private []string) (found toolchains) {
	add := func(path string) {
		if filepath.IsAbs(path) && !slices.ContainsFunc(private, func(dir string) bool { return Within(path, dir) }) {
			found.paths = append(found.paths, filepath.Clean(path))
		}
	}
	owner, _ := os.UserHomeDir() // without one, the paths stay relative and are left out
	for _, name := range fromHome {
		add(filepath.Join(owner, name))
	}
	// The bin and lib of a home or a project hold the owner's own code, and often keys. A program
	// there is opened alone, and one that is linked from there is found by its own folder.
	personal := append([]string{owner, filepath.Join(owner, ".local")}, private...)
	isPersonal := func(program string) bool { return slices.Contains(personal, filepath.Dir(filepath.Dir(program))) }
	search := []string{os.Getenv("PATH")}
	for _, name := range compilers {
		path, err := exec.LookPath(name)
		if err != nil || inSystem(path) {
			continue
		}
		if !isPersonal(path) {
			add(filepath.Dir(path))
		}
		program, err := filepath.EvalSymlinks(path)
		if err != nil || inSystem(program) {
			continue
		}
		if add(program); isPersonal(program) {
			continue
		}
		for _, part := range []string{"bin", "lib", "lib64", "libexec", "include", "share", "conf", "pyvenv.cfg"} {
			add(filepath.Join(program, "..", "..", part))
		}
		if isPersonal(path) {
			search = slices.Insert(search, 0, filepath.Dir(program))
		}
	}
	found.env = append(found.env, "PATH="+strings.Join(search, ":"))

	ask := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOMODCACHE")
	ask.Dir, ask.Env = "/", append(os.Environ(), "GOTOOLCHAIN=local")
	if out, err := ask.Output(); err == nil {
		root, modules, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
		add(root)
		if _, err := os.Stat(modules); err == nil {
			add(modules)
			found.env = append(found.env, "GOMODCACHE="+modules)
		}
	}
	return found
}

func inSystem(program string) bool {
	return slices.Contains([]string{"/usr/bin", "/bin"}, filepath.Dir(program))
}

// MakeHome creates a private home at dir, with a git identity and links to the owner's caches.
// It must be called before any command has run there.
func MakeHome(dir, handle string) error {
	if err := os.MkdirAll(filepath.Join(dir, "tmp"), 0o700); err != nil {
		return err
	}
	owner, _ := os.UserHomeDir() // without one there is nothing to link
	for _, name := range fromHome {
		target, link := filepath.Join(owner, name), filepath.Join(dir, name)
		if _, err := os.Stat(target); err != nil || owner == "" {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		if err := os.Symlink(target, link); err != nil {
			return err
		}
	}
	identity := fmt.Sprintf("[user]\n\tname = %s\n\temail = %[1]s@users.noreply.github.com\n", handle)
	return os.WriteFile(filepath.Join(dir, ".gitconfig"), []byte(identity), 0o600)
}
