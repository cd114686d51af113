package harness

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
)

// Stream is an open stream of a page's live updates.
type Stream struct {
	t     testing.TB
	mu    sync.Mutex
	text  strings.Builder
	ended chan error
}

// OpenStream reads a stream until it ends, or the test does.
func OpenStream(t testing.TB, site *wiretest.Site, path string) *Stream {
	t.Helper()
	response, err := site.HTTP.Get(site.URL + path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	require.Equal(t, http.StatusOK, response.StatusCode)

	s := &Stream{t: t, ended: make(chan error, 1)}
	go func() {
		_, err := io.Copy(s, response.Body)
		s.ended <- err
	}()
	return s
}

func (s *Stream) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(b)
}

// Await waits until the stream has brought the text.
func (s *Stream) Await(text string) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Contains(s.text.String(), text)
	}, time.Minute, 10*time.Millisecond, "the stream never brought %q", text)
}

// End waits for the stream's end, and returns an error if it was cut off.
func (s *Stream) End() error { return <-s.ended }

// AddModerator runs `moderator add`, and returns the key.
func (w *Wire) AddModerator(name string) string {
	w.t.Helper()
	key, err := Command(w.t, slices.Concat([]string{"moderator", "add", name}, w.Database)...).Output()
	require.NoError(w.t, err)
	return strings.TrimSpace(string(key))
}

// SignIn returns the site as a moderator's browser sees it.
func SignIn(t testing.TB, site wiretest.Site, name, key string) *wiretest.Site {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	site.HTTP = &http.Client{Transport: site.HTTP.Transport, Jar: jar}
	require.Equal(t, "/admin", Submit(t, &site, "/admin/login", url.Values{"name": {name}, "key": {key}}))
	return &site
}

// Submit sends a form from one of the site's pages, and returns the path that it led to.
func Submit(t testing.TB, site *wiretest.Site, path string, form url.Values) string {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, site.URL+path, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {site.URL}}

	response, err := site.HTTP.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	return response.Request.URL.Path
}
