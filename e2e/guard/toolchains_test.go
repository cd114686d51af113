//go:build e2e

package guard_test

import (
	"archive/zip"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

// The owner's home is a temporary one, so every toolchain of this machine lies outside it.
func TestToolchainsThatWorkOutsideWorkInside(t *testing.T) {
	h := newHolder(t)
	realHome, err := os.UserHomeDir()
	require.NoError(t, err)
	venv := filepath.Join(t.TempDir(), "venv")
	h.owner.Run(t, "python3", "-m", "venv", "--without-pip", venv)
	packages, _ := filepath.Glob(venv + "/lib/python*/site-packages")
	agents.WriteFile(t, packages[0]+"/answer.py", "value = 42\n")
	agents.WriteFile(t, h.work+"/A.java", "class A { public static void main(String[] a) { System.out.print(6*7); } }")

	h.owner.Extra = []string{"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), realHome+"/.rustup")}
	assert.Contains(t, h.works("cargo new -q --vcs none hello && cd hello && cargo run -q"), "Hello, world!")
	assert.Equal(t, "42", h.works("javac A.java && java A"))
	assert.Equal(t, "42\n", h.works("node -p '6*7'"))
	assert.Contains(t, h.works("go list fmt"), "fmt")
	const python = "python3 -c 'import ssl, sys; print(sys.version)'"
	assert.Equal(t, h.owner.Run(t, "sh", "-c", python), h.works(python))

	h.owner.Extra = []string{"PATH=" + venv + "/bin:" + os.Getenv("PATH")}
	assert.Equal(t, "42\n", h.works("python3 -c 'import answer; print(answer.value)'"))
}

func TestATaskGetsThePackagesThatItNeedsAndNoPrivateOnes(t *testing.T) {
	const private = "CODE-OF-ANOTHER-PROJECT"
	w := newWorld(t)
	w.installGoModule("needed", "const Answer = 42")
	w.installNPMPackage("needed", "module.exports = 42")
	w.owner.Run(t, "sh", "-c", "git add go.* package* && git commit -qm 'Depend on needed'")
	w.installGoModule("private", "// "+private)
	w.installNPMPackage("private", "// "+private)
	for name, text := range map[string]string{
		".m2/repository/org/open/1/open-1.pom":                     "from Central",
		".m2/repository/org/open/1/_remote.repositories":           "open-1.pom>central=\n",
		".m2/repository/com/own/1/own-1.pom":                       private,
		".m2/repository/com/own/1/_remote.repositories":            "own-1.pom>=\n",
		".cargo/registry/cache/index.crates.io-0/open-1.0.crate":   "from crates.io",
		".cargo/registry/cache/crates.example.org-0/own-1.0.crate": private,
	} {
		agents.WriteFile(t, filepath.Join(w.owner.Home, name), text)
	}
	ownersLocks := read(t, w.inProject("go.sum")) + read(t, w.inProject("package-lock.json"))

	h := w.hold()
	defer h.works("go clean -modcache")                     // The cache is read-only, and would outlast the test.
	agents.WriteFile(t, h.work+"/more/go.sum", ownersLocks) // A task cannot ask for more.
	agents.WriteFile(t, h.work+"/more/package-lock.json", ownersLocks)

	assert.Contains(t, h.works("go mod download example.org/needed && "+
		"cat ~/go/pkg/mod/example.org/needed*/*.go"), "42")
	assert.Equal(t, "42\n", h.works(`npm ci --silent && node -p 'require("needed")'`))
	assert.Equal(t, "from Central", h.works("cat ~/.m2/repository/org/open/1/open-1.pom"))
	assert.Equal(t, "from crates.io", h.works("cat ~/.cargo/registry/cache/index.crates.io-0/*"))

	h.fails("go mod download example.org/private@v1.0.0")
	everything := h.works("find -L ~ " + w.owner.Home + " -type f -print -exec gzip -cdf {} ';' 2>&1; true")
	assert.Contains(t, everything, "module.exports = 42")
	assert.False(t, strings.Contains(everything, private))
	assert.False(t, strings.Contains(everything, "example.org/private/@v/v1.0.0.zip"))
}

// installGoModule adds a dependency to the owner's project, from a proxy that only the owner has.
func (w *world) installGoModule(name, code string) {
	module := "example.org/" + name
	proxy := w.t.TempDir()
	stem := filepath.Join(proxy, module, "@v", "v1.0.0")
	agents.WriteFile(w.t, stem+".info", `{"Version": "v1.0.0"}`)
	agents.WriteFile(w.t, stem+".mod", "module "+module+"\n")

	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	entry, err := archive.Create(module + "@v1.0.0/a.go")
	require.NoError(w.t, err)
	_, err = entry.Write([]byte("package " + name + "\n" + code + "\n"))
	require.NoError(w.t, err)
	require.NoError(w.t, archive.Close())
	agents.WriteFile(w.t, stem+".zip", packed.String())

	w.owner.Run(w.t, "env", "GOPROXY=file://"+proxy, "GOSUMDB=off", "GOFLAGS=-modcacherw",
		"go", "get", module+"@v1.0.0")
}

// installNPMPackage adds a dependency to the owner's project, and leaves its archive only in npm's cache.
func (w *world) installNPMPackage(name, code string) {
	dir := w.t.TempDir()
	agents.WriteFile(w.t, dir+"/package/package.json", `{"name": "`+name+`", "version": "1.0.0"}`)
	agents.WriteFile(w.t, dir+"/package/index.js", code)
	w.owner.Run(w.t, "tar", "-C", dir, "-czf", dir+"/a.tgz", "package")
	w.owner.Run(w.t, "npm", "install", "--offline", "--silent", "--prefix", ".", dir+"/a.tgz")
	require.NoError(w.t, os.RemoveAll(dir))
}
