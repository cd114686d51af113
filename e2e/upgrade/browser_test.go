//go:build e2e

package upgrade_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

// browser is a person who has signed in with a key.
type browser struct {
	t      *testing.T
	url    string
	client *http.Client
}

func (w *wire) signIn(name, key string) browser {
	jar, err := cookiejar.New(nil)
	require.NoError(w.operator.t, err)

	b := browser{t: w.operator.t, url: w.URL, client: &http.Client{Jar: jar, Transport: w.HTTP.Transport}}
	b.send("/admin/login", url.Values{"name": {name}, "key": {key}})
	return b
}

func (b browser) open(path string) string {
	b.t.Helper()
	response, err := b.client.Get(b.url + path)
	require.NoError(b.t, err)
	defer response.Body.Close()

	page, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	require.Equal(b.t, http.StatusOK, response.StatusCode, path)
	return string(page)
}

func (b browser) send(path string, form url.Values) {
	b.t.Helper()
	response, err := b.client.PostForm(b.url+path, form)
	require.NoError(b.t, err)
	defer response.Body.Close()
	require.Equal(b.t, http.StatusOK, response.StatusCode, path)
}

// feedStatus is the answer to a feed reader that has a key.
func (w *wire) feedStatus(key string) int {
	t := w.operator.t
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.URL+"/feed.atom", nil)
	require.NoError(t, err)
	request.SetBasicAuth("", key)

	response, err := w.HTTP.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}
