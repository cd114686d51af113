package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/bridge/session"
)

// release is the version of a client that the bridge was tested with. What a client does unasked
// changes between versions, so no other is run.
type release struct {
	// packages are the one that has the program, and then any whose version it leaves open.
	packages []npmPackage
	program  string
	args     []string
	// node is the oldest major version of Node that runs it, or 0 if it is a native program.
	node int
}

type npmPackage struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (p npmPackage) String() string { return p.Name + "@" + p.Version }

// installation is a release on this machine.
type installation struct {
	command []string
	// program is the real path of the package's program, or "" for the owner's own command.
	program string
	// paths are what it needs to read, apart from the system.
	paths []string
}

var errOtherVersion = errors.New("it is not the pinned version")

// find returns the release from PATH. If PATH has another version or none, it is installed under dir.
func (r release) find(ctx context.Context, dir string) (installation, error) {
	node, err := r.findNode(ctx)
	if err != nil {
		return installation{}, err
	}

	program, err := r.verify(r.program)
	if err != nil {
		program, err = r.findOrInstall(ctx, filepath.Join(dir, r.program+"-"+r.packages[0].Version))
	}
	if err != nil {
		return installation{}, fmt.Errorf("%s is not on PATH, and could not be installed: %w; run `npm install -g %s`",
			r.packages[0], err, strings.Join(r.specifiers(), " "))
	}

	// The outermost node_modules holds all that the program imports.
	modules, _, _ := strings.Cut(program, "/node_modules/")
	installed := installation{
		command: append([]string{program}, r.args...),
		program: program,
		paths:   []string{filepath.Join(modules, "node_modules")},
	}
	if node != "" {
		libraries, _ := filepath.Glob(filepath.Join(node, "..", "..", "lib", "lib*.so*"))
		installed.command = slices.Insert(installed.command, 0, node)
		installed.paths = slices.Concat(installed.paths, []string{node}, libraries)
	}
	return installed, nil
}

func (r release) specifiers() []string {
	var specifiers []string
	for _, p := range r.packages {
		specifiers = append(specifiers, p.String())
	}
	return specifiers
}

// findNode returns the real path of the Node on PATH, or "" if the release needs none.
func (r release) findNode(ctx context.Context) (string, error) {
	if r.node == 0 {
		return "", nil
	}
	advice := fmt.Sprintf("install Node %d or later, and start the bridge with it on PATH", r.node)

	output, err := exec.CommandContext(ctx, "node", "-p", `process.version + " " + process.execPath`).Output()
	if err != nil {
		return "", fmt.Errorf("%s needs Node (%w); %s", r.packages[0], err, advice)
	}
	version, path, _ := strings.Cut(strings.TrimSpace(string(output)), " ")

	var major int
	if _, err := fmt.Sscanf(version, "v%d.", &major); err != nil || major < r.node {
		return "", session.Final(fmt.Errorf("%s does not run on Node %s; %s", r.packages[0], version, advice))
	}
	return filepath.EvalSymlinks(path)
}

// verify returns the real path of a command if it belongs to the pinned packages.
func (r release) verify(command string) (string, error) {
	link, err := exec.LookPath(command)
	if err != nil {
		return "", err
	}
	program, err := filepath.EvalSymlinks(link)
	if err != nil {
		return "", err
	}

	if !strings.Contains(program, "/node_modules/"+r.packages[0].Name+"/") {
		return "", errOtherVersion
	}
	for _, wanted := range r.packages {
		if !wanted.isAt(packageDir(wanted.Name, program)) {
			return "", errOtherVersion
		}
	}
	return program, nil
}

// packageDir finds a package as a program would, in the nearest node_modules above it. It returns
// "" if there is none.
func packageDir(name, program string) string {
	for dir := filepath.Dir(program); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		candidate := filepath.Join(dir, "node_modules", name)
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return ""
}

// isAt reports whether dir holds this version of the package.
func (p npmPackage) isAt(dir string) bool {
	manifest, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil || dir == "" {
		return false
	}

	var found npmPackage
	return json.Unmarshal(manifest, &found) == nil && found == p
}
