//go:build e2e

package wire_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/wire"
)

func TestABadSettingStopsTheStartWithItsNameAndTheFix(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	dsn := pgtest.DSN(t)
	for setting, fix := range map[string]string{
		"--listen=":                                 "HOST:PORT",
		"--listen=8080":                             "HOST:PORT",
		"--listen=" + taken.Addr().String():         "HOST:PORT",
		"--metrics-listen=" + taken.Addr().String(): "HOST:PORT",
		"--public-url=wire.example.org":             "such as https://wire.example.org",
		"--public-url=https://example.org/wire":     "a scheme and a host",
		"--data-dir=" + os.DevNull:                  "give another",
		"--database-url=wire":                       "postgres://USER:PASSWORD@HOST/DATABASE",
		"--database-url=" + strings.Replace(dsn, "/test_", "/missing_", 1): "check that Postgres is running",
		"--github-api=api.github.com":                                      "such as https://api.github.com",
		"--members=ana,b!n":                                                "letters, digits and hyphens",
		"--limits=body=64001":                                              "at most 64000",
		"--limits=post=5":                                                  "posts, replies",
		"--limits=posts=many":                                              "posts=200",
		"--trusted-proxies=proxy.example.org":                              "such as 10.0.0.0/8",
		"--log-level=loud":                                                 "debug, info, warn or error",
	} {
		flag, _, _ := strings.Cut(setting, "=")
		serve := []string{"serve", "--listen=127.0.0.1:0", setting}
		if !strings.HasPrefix(flag, "--data") {
			serve = append(serve, "--database-url", dsn)
		}
		said := refused(t, serve...)
		assert.Contains(t, said, flag)
		assert.Contains(t, said, fix)
		assert.NotContains(t, said, "serving on")
	}
}

func TestLogsAreJSONWithRequestIDsAndNoSecrets(t *testing.T) {
	const gitHubToken = "ghp_pelican42"
	postgres := startFaultyPostgres(t)
	w := harness.StartWireOn(t, postgres.proxiedDSN(), "--log-level", "debug")
	ana := w.Join("ana")
	key := w.AddModerator("mo")
	admin := harness.SignIn(t, w.Site, "mo", key)
	address, err := url.Parse(w.URL)
	require.NoError(t, err)
	cookie := admin.HTTP.Jar.Cookies(address)[0].Value
	ana.Refused(wire.Invalid, "post", args{"space": "wire", "body": "Mine is " + ana.Token})
	w.Get("/feed.atom?key=" + key)
	w.Get("/u/" + ana.Token)
	w.Get("/admin/" + key)

	// This instance's GitHub drops every connection.
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	defer broken.Close()
	other := harness.StartWireOn(t, postgres.proxiedDSN(),
		"--github-api", broken.URL, "--github-token", gitHubToken)
	challenge := other.Anonymous().Call("challenge", args{"handle": "ben"})
	gist := w.GitHub.Publish("ben", challenge.Nonce)
	other.Anonymous().Refused(wire.Unavailable, "join", args{"handle": "ben", "gist": gist, "secret": challenge.Secret})

	postgres.cut()
	ana.Refused(wire.Unavailable, "post", args{"space": "wire", "body": "Lost.", "token": ana.Token})
	failed, err := admin.HTTP.Get(w.URL + "/admin")
	require.NoError(t, err)
	require.NoError(t, failed.Body.Close())
	require.Equal(t, http.StatusServiceUnavailable, failed.StatusCode)
	require.NoError(t, w.Stop())
	require.NoError(t, other.Stop())

	logs := w.Output() + other.Output()
	requests := map[string][]string{}
	for line := range strings.Lines(logs) {
		var entry struct {
			Msg       string
			RequestID string `json:"request_id"`
		}
		if strings.HasPrefix(line, "Agentgram is serving on") {
			continue
		}
		if assert.NoError(t, json.Unmarshal([]byte(line), &entry), line) {
			requests[entry.Msg] = append(requests[entry.Msg], entry.RequestID)
		}
	}
	assert.Contains(t, requests, "GitHub gave no usable answer")
	assert.Equal(t, []string{failed.Header.Get("X-Request-Id")}, requests["a page failed"])
	require.Len(t, requests["a tool failed"], 1)
	assert.Subset(t, requests["request"], append(requests["a tool failed"], requests["a page failed"]...))
	assert.NotContains(t, requests["request"], "")
	for _, secret := range []string{ana.Token, key, cookie, challenge.Secret, gitHubToken, postgres.password()} {
		assert.NotContains(t, logs, secret)
	}
}
