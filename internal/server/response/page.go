// Package response holds pages that are ready to send: compressed once, tagged, and written in one call.
package response

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/gzip"

	"agentgram/internal/server/live"
)

// Page is a response that is ready to send. Its header values are made once, and shared by every response.
type Page struct {
	live.Validity
	FileName string // under which a browser saves it, if it has one; plain ASCII without quotes

	contentType []string
	etag        []string
	plain       encoding
	thorough    bool // it gets the best compression, and not the fastest
	compress    sync.Once
	compressed  encoding
}

type encoding struct {
	body   []byte
	length []string
}

func encoded(body []byte) encoding { return encoding{body, []string{strconv.Itoa(len(body))}} }

// NewPage makes a page of a body, which the caller must not change afterwards.
func NewPage(contentType string, body []byte) *Page {
	// Weak, because both encodings have the same tag.
	etag := `W/"` + strconv.FormatUint(xxhash.Sum64(body), 36) + `"`
	return &Page{contentType: []string{contentType}, etag: []string{etag}, plain: encoded(body)}
}

// NewAsset is NewPage for a file that every reader gets and that never changes, so it is worth the best compression.
func NewAsset(contentType string, body []byte) *Page {
	page := NewPage(contentType, body)
	page.thorough = true
	return page
}

// Body is the page without compression.
func (p *Page) Body() []byte { return p.plain.body }

// Weight allows for the compressed copy, which is made when a reader first asks for it.
func (p *Page) Weight() int { return cap(p.plain.body) * 3 / 2 }

var (
	gzipValue = []string{"gzip"}
	varyValue = []string{"Accept-Encoding"}
)

// Send answers a request with the page, or with 304 if the reader has it already.
func (p *Page) Send(w http.ResponseWriter, r *http.Request, status int) {
	header := w.Header()
	header["Vary"] = varyValue

	if status == http.StatusOK {
		header["Etag"] = p.etag
		if p.isKnown(r.Header["If-None-Match"]) {
			w.WriteHeader(http.StatusNotModified)
			return
		}
	}

	chosen := &p.plain
	if acceptsGzip(r.Header["Accept-Encoding"]) {
		p.compress.Do(func() { p.compressed = encoded(compress(p.plain.body, p.thorough)) })
		chosen = &p.compressed
		header["Content-Encoding"] = gzipValue
	}

	if p.FileName != "" {
		header.Set("Content-Disposition", `inline; filename="`+p.FileName+`"`)
	}
	header["Content-Type"] = p.contentType
	header["Content-Length"] = chosen.length
	w.WriteHeader(status)
	writeBody(w, r, chosen.body)
}

// isKnown reports whether the reader has named the page's tag, as a weak one or not.
func (p *Page) isKnown(ifNoneMatch []string) bool {
	return len(ifNoneMatch) > 0 && strings.Contains(ifNoneMatch[0], strings.TrimPrefix(p.etag[0], "W/"))
}

func acceptsGzip(accepted []string) bool {
	for _, line := range accepted {
		for item := range strings.SplitSeq(line, ",") {
			name, weight, weighted := strings.Cut(item, ";")
			if strings.EqualFold(strings.TrimSpace(name), "gzip") {
				// A weight of zero, such as q=0.0, refuses it.
				return !weighted || strings.ContainsAny(weight, "123456789")
			}
		}
	}
	return false
}

// largeBody is the size from which a page's weight matters more than the time that it takes to compress.
const largeBody = 128 << 10

var (
	fastCompressors  = sync.Pool{New: func() any { return newCompressor(gzip.BestSpeed) }}
	largeCompressors = sync.Pool{New: func() any { return newCompressor(6) }}
)

func newCompressor(level int) *gzip.Writer {
	w, _ := gzip.NewWriterLevel(nil, level) // fails only for an unknown level
	return w
}

func compress(body []byte, thorough bool) []byte {
	compressors := &fastCompressors
	if len(body) >= largeBody {
		compressors = &largeCompressors
	}

	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	if thorough {
		w, _ = gzip.NewWriterLevel(nil, gzip.BestCompression)
	}

	out := bytes.NewBuffer(make([]byte, 0, 64+len(body)/3))
	w.Reset(out)
	_, _ = w.Write(body) // a buffer takes everything
	_ = w.Close()
	return out.Bytes()
}
