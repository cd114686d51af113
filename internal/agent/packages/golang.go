package packages

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"
)

// checksums is where Go's download cache keeps the answers of the public checksum database.
const checksums = "sumdb/sum.golang.org"

// Where Go keeps its caches, in a private home.
const (
	GoBuildCache  = ".cache/go-build"
	GoModuleCache = "go/pkg/mod"
)

// GoCacheEnv points Go at its caches in a private home. Go keys a compiled module by its folder, so two tasks can
// share one only if they give the same path here.
func GoCacheEnv(privateHome string) []string {
	return []string{
		"GOCACHE=" + filepath.Join(privateHome, GoBuildCache),
		"GOMODCACHE=" + filepath.Join(privateHome, GoModuleCache),
	}
}

// goProxy serves the shared modules. Go's download cache has the layout of a proxy.
func (c Caches) goProxy() string {
	proxy := url.URL{Scheme: "file", Path: filepath.Join(c.Dir, "go")}
	return strings.ReplaceAll(proxy.String(), ",", "%2C") // A comma would end the entry in GOPROXY.
}

// GoEnv returns settings of the owner's Go, one in a line, or "" if there is no Go.
func GoEnv(ctx context.Context, names ...string) string {
	ask := exec.CommandContext(ctx, "go", append([]string{"env"}, names...)...)
	ask.Dir = "/"
	ask.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	out, _ := ask.Output()
	return strings.TrimSpace(string(out))
}

func (c Caches) fillGo(ctx context.Context, needed []string) error {
	modules := GoEnv(ctx, "GOMODCACHE")
	if !filepath.IsAbs(modules) {
		return nil
	}

	downloads := filepath.Join(modules, "cache", "download")
	for _, name := range filesUnder(filepath.Join(downloads, checksums)) {
		needed = append(needed, filepath.Join(checksums, name))

		// The database knows only public modules.
		if version, found := strings.CutPrefix(name, "lookup/"); found {
			needed = append(needed, moduleFiles(strings.Replace(version, "@", "/@v/", 1))...)
		}
	}

	proxy := filepath.Join(c.Dir, "go")
	if err := share(downloads, proxy, needed...); err != nil {
		return err
	}

	// With this file Go asks the proxy for checksums too.
	if err := os.MkdirAll(filepath.Join(proxy, checksums), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(proxy, checksums, "supported"), nil, 0o600)
}

// goSumFiles returns the files of the download cache that a go.sum names.
func goSumFiles(text string) []string {
	var files []string
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		version, onlyGoMod := strings.CutSuffix(fields[1], "/go.mod")

		escapedPath, pathErr := module.EscapePath(fields[0])
		escapedVersion, versionErr := module.EscapeVersion(version)
		if pathErr != nil || versionErr != nil {
			continue
		}

		stem := escapedPath + "/@v/" + escapedVersion
		if onlyGoMod {
			files = append(files, stem+".mod")
		} else {
			files = append(files, moduleFiles(stem)...)
		}
	}
	return files
}

func moduleFiles(stem string) []string { return []string{stem + ".info", stem + ".mod", stem + ".zip"} }
