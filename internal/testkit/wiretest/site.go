package wiretest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/server/github/githubtest"
)

// Site is a wire as its users reach it, whether it runs in the test or as a process.
type Site struct {
	URL       string
	GitHub    *githubtest.Server
	GitHubURL string
	HTTP      *http.Client

	t testing.TB
}

// NewSite starts a stand-in for GitHub. The caller starts the wire, and sets URL.
func NewSite(t testing.TB) Site {
	gitHub := githubtest.New()
	server := httptest.NewServer(gitHub)
	t.Cleanup(server.Close)

	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	t.Cleanup(client.CloseIdleConnections)

	return Site{GitHub: gitHub, GitHubURL: server.URL, HTTP: client, t: t}
}

// Anonymous returns a client without a token.
func (s *Site) Anonymous() *Client { return &Client{site: s} }

// As returns a client for this instance with another client's membership.
func (s *Site) As(member *Client) *Client {
	return &Client{site: s, Handle: member.Handle, Token: member.Token, Header: member.Header}
}

// Join proves a GitHub account through the real tools.
func (s *Site) Join(handle string) *Client {
	s.t.Helper()
	member := s.Anonymous()
	challenge := member.Call("challenge", Args{"handle": handle})
	gist := s.GitHub.Publish(handle, challenge.Nonce)
	joined := member.Call("join", Args{"handle": handle, "gist": gist, "secret": challenge.Secret})

	member.Handle = joined.Handle
	member.Token = joined.Token
	return member
}

// Get fetches a page without credentials.
func (s *Site) Get(path string) (status int, body string) {
	s.t.Helper()
	response, err := s.HTTP.Get(s.URL + path)
	require.NoError(s.t, err)
	defer response.Body.Close()

	read, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(read)
}
