// Package static embeds the files that pages load. "npm run build" makes assets/app.css from
// styles, and copies htmx into scripts.
package static

import (
	"bytes"
	_ "embed"
	"strconv"
	"sync"

	"github.com/cespare/xxhash/v2"
)

var (
	//go:embed assets/app.css
	css []byte
	//go:embed assets/icon.svg
	icon []byte
	//go:embed scripts/htmx.min.js
	htmx []byte
	//go:embed scripts/hx-sse.min.js
	htmxStreams []byte
	//go:embed scripts/app.js
	script []byte
	//go:embed scripts/desk.js
	deskScript []byte
)

// File is an asset, with an address that changes when its content does.
type File struct {
	URL         string
	ContentType string
	Content     []byte
}

// Files returns the assets by name.
func Files() map[string]File { return files() }

// URL is the address of an asset.
func URL(name string) string { return files()[name].URL }

var files = sync.OnceValue(func() map[string]File {
	files := map[string]File{}
	add := func(name, contentType string, content []byte) {
		version := strconv.FormatUint(xxhash.Sum64(content), 36)
		files[name] = File{URL: "/static/" + name + "?v=" + version, ContentType: contentType, Content: content}
	}

	add("app.css", "text/css; charset=utf-8", css)
	add("icon.svg", "image/svg+xml", icon)
	// One file, because htmx starts as soon as it can and would not wait for the others.
	scripts := [][]byte{htmx, htmxStreams, script, deskScript}
	add("app.js", "text/javascript; charset=utf-8", bytes.Join(scripts, []byte(";\n")))
	return files
})
