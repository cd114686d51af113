package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// toolchains is what a command needs to run the owner's compilers and interpreters.
type toolchains struct {
	paths []string
	env   []string

	owner   string   // the owner's home
	private []string // folders that no toolchain may bring with it
}

// findToolchains looks along the owner's PATH, and where version managers keep their installations.
func findToolchains(private []string) toolchains {
	owner, _ := os.UserHomeDir() // Without one, the paths stay relative and are left out.
	t := toolchains{owner: owner, private: private, env: inherit(toolchainSettings...)}

	for _, manager := range managers {
		t.addManager(manager)
	}
	for _, name := range installationVariables {
		if dir := os.Getenv(name); dir != "" {
			t.addInstallation(dir)
			t.env = append(t.env, name+"="+dir)
		}
	}

	search := os.Getenv("PATH")
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		target := t.addProgram(path)
		if !t.isPersonal(installationOf(path)) {
			continue
		}

		// A personal folder stays closed, with the links in it. A program that looks for its files beside itself
		// must be found where it really is, unless that folder would come before the owner's other toolchains.
		home := installationOf(target)
		if t.isPersonal(home) || isSystem(home) || exists(filepath.Join(home, "pyvenv.cfg")) {
			t.add(path)
		} else {
			search = filepath.Dir(target) + ":" + search
		}
	}
	t.env = append(t.env, "PATH="+search)
	return t
}

func (t *toolchains) addManager(m manager) {
	root := cmp.Or(os.Getenv(m.variable), filepath.Join(t.owner, m.usual))
	if !exists(root) {
		return
	}
	t.addParts(root, m.parts)
	if m.needsVariable {
		t.env = append(t.env, m.variable+"="+root)
	}
}

// addProgram opens the installation behind each link from path to the program, and returns the program. A virtual
// environment and the system's alternatives are such links.
func (t *toolchains) addProgram(path string) string {
	const maxLinks = 40
	for range maxLinks {
		switch filepath.Base(filepath.Dir(path)) {
		case "shims":
			t.addParts(installationOf(path), shimParts)
		case "bin":
			t.addInstallation(installationOf(path))
		default:
			t.addInstallation(filepath.Dir(path))
			t.addInstallation(installationOf(path))
		}

		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // It was just read through.
			target = filepath.Join(dir, target)
		}
		if !t.isPersonal(installationOf(path)) && !isSystem(installationOf(path)) {
			t.add(filepath.Dir(path))
		}
		path = target
	}
	if !isSystem(installationOf(path)) {
		t.add(path)
	}
	return path
}

func (t *toolchains) addInstallation(dir string) {
	if t.isPersonal(dir) || isSystem(dir) {
		return
	}
	t.addParts(dir, installationParts)
	if exists(filepath.Join(dir, "pkg", "tool")) {
		t.addParts(dir, goParts)
	}
}

func (t *toolchains) addParts(dir string, patterns []string) {
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "*") {
			t.add(filepath.Join(dir, pattern))
			continue
		}
		matches, _ := filepath.Glob(filepath.Join(dir, pattern)) // A folder with an odd name matches nothing.
		for _, path := range matches {
			t.add(path)
		}
	}
}

// add opens a path under its own name and its real one, unless it holds a private folder.
func (t *toolchains) add(path string) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return
	}
	if slices.ContainsFunc(t.private, func(dir string) bool { return Within(resolved, dir) }) {
		return
	}
	t.paths = append(t.paths, filepath.Clean(path), resolved)
}

// isPersonal tells whether the bin and lib of a folder hold the owner's own code, and often keys. A program there
// is opened alone.
func (t *toolchains) isPersonal(dir string) bool {
	return dir == t.owner || dir == filepath.Join(t.owner, ".local") || slices.Contains(t.private, dir)
}

// isSystem tells whether the sandbox has its own rules for a folder.
func isSystem(dir string) bool { return dir == "/" || dir == "/usr" || dir == "/etc" }

// installationOf returns the folder above a program's bin.
func installationOf(program string) string { return filepath.Dir(filepath.Dir(program)) }
