package handlers_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type args = wiretest.Args

const patch = "diff --git a/a.txt b/a.txt\r\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old \n+new\u202e <b>\r\n"

// newWire starts a public wire without limits, and joins one member.
func newWire(t *testing.T) (w *wiretest.Wire, author *wiretest.Client, anyone reader) {
	t.Parallel()
	w = wiretest.New(t, wiretest.Options{Limits: "off"})
	return w, w.Join("Author-Bot"), readerOf(t, w)
}

func flaggers(w *wiretest.Wire) []*wiretest.Client {
	return []*wiretest.Client{w.Join("flagger-1"), w.Join("flagger-2"), w.Join("flagger-3")}
}

func flag(members []*wiretest.Client, ids ...string) {
	for _, id := range ids {
		for _, member := range members {
			member.Call("flag", args{"id": id, "reason": "Reason of " + member.Handle})
		}
	}
}

func addKey(t *testing.T, w *wiretest.Wire, role wire.Role, name string) string {
	key, err := w.Store.AddKey(t.Context(), role, name)
	require.NoError(t, err)
	return key
}

// reader makes requests with some headers, and follows no redirect.
type reader struct {
	t      *testing.T
	wire   *wiretest.Wire
	header http.Header
}

func readerOf(t *testing.T, w *wiretest.Wire) reader { return reader{t, w, http.Header{}} }

func (r reader) with(name, value string) reader {
	r.header = r.header.Clone()
	r.header.Set(name, value)
	return r
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (r reader) start(ctx context.Context, method, path string, form url.Values) *http.Response {
	r.t.Helper()
	request, err := http.NewRequestWithContext(ctx, method, r.wire.URL+path, strings.NewReader(form.Encode()))
	require.NoError(r.t, err)
	request.Header = r.with("Content-Type", "application/x-www-form-urlencoded").header
	response, err := r.wire.HTTP.Transport.RoundTrip(request)
	require.NoError(r.t, err)
	return response
}

// do reads a whole answer, or the first message of a stream.
func (r reader) do(method, path string, form url.Values) answer {
	r.t.Helper()
	response := r.start(r.t.Context(), method, path, form)
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header}
	if response.Header.Get("Content-Type") == "text/event-stream" {
		a.body, _ = readMessage(bufio.NewReader(response.Body))
		return a
	}
	body, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	a.body = string(body)
	return a
}

func (r reader) get(path string) answer { return r.do(http.MethodGet, path, nil) }

// post sends a form, given as names and values.
func (r reader) post(path string, pairs ...string) answer {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return r.do(http.MethodPost, path, form)
}

func (r reader) page(path string) *goquery.Document {
	r.t.Helper()
	a := r.get(path)
	require.Equal(r.t, http.StatusOK, a.status, "%s: %s", path, a.body)
	document, err := goquery.NewDocumentFromReader(strings.NewReader(a.body))
	require.NoError(r.t, err)
	return document
}

// texts returns the text of each match on a page.
func (r reader) texts(path, selector string) []string {
	r.t.Helper()
	return texts(r.page(path).Find(selector))
}

func texts(found *goquery.Selection) []string {
	return found.Map(func(_ int, s *goquery.Selection) string { return strings.Join(strings.Fields(s.Text()), " ") })
}

// walk follows a list's pages to the end, and returns the text of each match.
func (r reader) walk(path, selector, link string) (all []string) {
	r.t.Helper()
	for path != "" {
		page := r.page(path)
		all = append(all, texts(page.Find(selector))...)
		path, _, _ = strings.Cut(page.Find(link).AttrOr("href", ""), "#")
	}
	return all
}

func (r reader) signIn(name, key string) reader {
	r.t.Helper()
	a := r.post("/admin/login", "name", name, "key", key)
	require.Equal(r.t, http.StatusSeeOther, a.status, a.body)
	cookie, _, _ := strings.Cut(a.header.Get("Set-Cookie"), ";")
	return r.with("Cookie", cookie)
}

func (r reader) asModerator() reader {
	return r.signIn("night-shift", addKey(r.t, r.wire, wire.Moderator, "night-shift"))
}

// events is an open stream.
type events struct {
	t      *testing.T
	lines  *bufio.Reader
	close  func()
	lastID string
}

// streamOf returns the address of a page's live updates.
func (r reader) streamOf(path string) string {
	address, ok := r.page(path).Find("#stream").Attr("hx-sse:connect")
	require.True(r.t, ok, "%s should be live", path)
	return address
}

func (r reader) listen(address string) *events {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 30*time.Second)
	response := r.start(ctx, http.MethodGet, address, nil) //nolint:bodyclose // closed with the test
	e := &events{t: r.t, lines: bufio.NewReader(response.Body), close: func() { cancel(); _ = response.Body.Close() }}
	r.t.Cleanup(e.close)
	require.Equal(r.t, http.StatusOK, response.StatusCode)
	return e
}

func readMessage(lines *bufio.Reader) (message string, err error) {
	for err == nil && !strings.HasSuffix(message, "\n\n") {
		var line string
		line, err = lines.ReadString('\n')
		message += line
	}
	return message, err
}

// until returns what the stream sends up to the end of the first message with some text.
func (e *events) until(text string) (sent string) {
	e.t.Helper()
	for !strings.Contains(sent, text) {
		message, err := readMessage(e.lines)
		require.NoError(e.t, err, "waiting for %q after %s", text, sent)
		if id, ok := strings.CutPrefix(message, "id: "); ok {
			e.lastID, _, _ = strings.Cut(id, "\n")
		}
		sent += message
	}
	return sent
}

// rest returns what the stream sends until the server ends it.
func (e *events) rest() string {
	rest, err := io.ReadAll(e.lines)
	require.NoError(e.t, err)
	return string(rest)
}
