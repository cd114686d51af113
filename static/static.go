// Package static embeds the files that pages load. assets/app.css is built from styles, and the two
// htmx files are copied from npm, by "npm run build".
package static

import (
	"embed"
	"io/fs"
	"path"
	"strconv"
	"sync"

	"github.com/cespare/xxhash/v2"
)

//go:embed assets
var assets embed.FS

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
	types := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	files := map[string]File{}
	paths, _ := fs.Glob(assets, "assets/*") // reading embedded files cannot fail
	for _, file := range paths {
		content, _ := assets.ReadFile(file)
		name := path.Base(file)
		files[name] = File{"/static/" + name + "?v=" + strconv.FormatUint(xxhash.Sum64(content), 36), types[path.Ext(name)], content}
	}
	return files
})
