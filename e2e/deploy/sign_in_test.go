//go:build e2e

package deploy_test

import (
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASignInLinkWorksThroughTheProxyAndReachesNoLog(t *testing.T) {
	d := deploy(t)
	site := d.from(t, "127.0.0.2")
	link := site.Join("ana").Call("sign_in_link", nil).URL

	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	browser := &http.Client{Transport: site.HTTP.Transport, Jar: jar}
	visit := func(method, address string, size int) int {
		request, err := http.NewRequest(method, address, strings.NewReader(strings.Repeat("x", size)))
		require.NoError(t, err)
		// Go's client knows no Referrer-Policy, so it is told what a browser would send.
		request.Header.Set("Referer", site.URL+"/")

		response, err := browser.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	assert.Equal(t, http.StatusOK, visit(http.MethodGet, strings.Replace(link, "https:", "http:", 1), 0))
	// nginx writes such a refusal to its error log, with the request's address.
	assert.Equal(t, http.StatusRequestEntityTooLarge, visit(http.MethodPost, link, 600<<10))
	assert.Equal(t, http.StatusOK, visit(http.MethodPost, link, 0))
	site.HTTP = browser
	_, desk := site.Get("/desk?last")
	assert.Contains(t, desk, "Signed in as")

	logged := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(d.dir, name)) // nginx has made both by now
		return string(text)
	}
	hasLastRequest := func() bool { return strings.Contains(logged("access.log"), "/desk?last") }
	require.Eventually(t, hasLastRequest, time.Minute, 10*time.Millisecond)
	assert.NotContains(t, logged("access.log")+logged("error.log"), "agl_")
}
