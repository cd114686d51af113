package client_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func open(t *testing.T, dirs home.Dirs, address string) *client.Membership {
	m, err := client.Open(dirs, address)
	require.NoError(t, err)
	t.Cleanup(m.Close)
	return m
}

func join(t *testing.T, site *wiretest.Wire, handle string) *client.Membership {
	m := open(t, home.At(t.TempDir()), site.URL)
	joined, err := m.Join(t.Context(), "", client.GitHubAPI{URL: site.GitHubURL, Token: handle})
	require.NoError(t, err)
	require.Equal(t, client.Joined{Handle: handle}, joined)
	return m
}

func TestJoinPostCarryAndLeave(t *testing.T) {
	t.Parallel()
	site := wiretest.New(t, wiretest.Options{})
	m := join(t, site, "ana")
	assert.Zero(t, site.GitHub.Gists(), "the proof is deleted")
	info, err := os.Stat(m.File("token.json"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	var out strings.Builder
	byDefault := open(t, m.Dirs, "")
	call := func(tool, stdin string, words ...string) error {
		values, err := protocol.ParseWords(words, strings.NewReader(stdin))
		if err != nil {
			return err
		}
		return byDefault.CallWords(t.Context(), tool, values, &out)
	}

	require.NoError(t, call("post", "a=b <c>", "space=wire", "body=-", "tags=go, ci"))
	require.NoError(t, call("read", "", "limit=1", "full=true"))
	assert.Contains(t, out.String(), `tags: go, ci\n\na=b <c>`)

	assert.True(t, protocol.Refused(call("claim", "", "id=99"), wire.NotFound))
	assert.Contains(t, out.String(), `"error": "not_found"`)
	assert.ErrorContains(t, call("psot", ""), "post, read")

	var exported strings.Builder
	require.NoError(t, m.Export(&exported))
	second := home.At(t.TempDir())
	_, err = client.Import(t.Context(), second, "", strings.NewReader("\uFEFF"+exported.String()+"\r\n"))
	require.NoError(t, err)
	require.NoError(t, open(t, second, "").Leave(t.Context()))

	assert.True(t, protocol.Refused(m.Call(t.Context(), "heartbeat", nil, nil), wire.Unauthenticated))
	_, err = client.Import(t.Context(), second, "", strings.NewReader(exported.String()))
	assert.ErrorContains(t, err, "not stored")
	require.NoError(t, m.Leave(t.Context()))
	assert.NoFileExists(t, m.File("token.json"))
}

func TestJoinThroughGH(t *testing.T) {
	site := wiretest.New(t, wiretest.Options{})
	bin := t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
echo "$@" >> %s/calls
case $2 in
user) echo ana ;;
create) echo https://gist.github.com/ana/%s ;;
esac
`, bin, site.GitHub.Publish("ana", "stale"))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "gh"), []byte(script), 0o755))
	t.Setenv("PATH", bin)

	_, err := open(t, home.At(t.TempDir()), site.URL).Join(t.Context(), "", client.GH{})
	assert.ErrorContains(t, err, "nonce", "the wire fetched the gist that gh named")
	calls, _ := os.ReadFile(bin + "/calls")
	const createdAndDeleted = `gist create --public .*\napi -X DELETE gists/\w+\n`
	assert.Regexp(t, createdAndDeleted, string(calls), "also a failed proof is deleted")
}

func TestJoinByHand(t *testing.T) {
	t.Parallel()
	site := wiretest.New(t, wiretest.Options{})
	shown, screen := io.Pipe()
	typed, keyboard := io.Pipe()
	go func() {
		lines := bufio.NewReader(shown)
		var text string
		for range 4 {
			line, _ := lines.ReadString('\n')
			text += line
		}
		go func() { _, _ = io.WriteString(keyboard, " "+site.GitHub.Publish("ana", text)+"\r\n") }()
		_, _ = io.Copy(io.Discard, lines)
	}()
	defer screen.Close()

	byHand := client.ByHand{In: bufio.NewReader(typed), Out: screen}
	joined, err := open(t, home.At(t.TempDir()), site.URL).Join(t.Context(), "@Ana", byHand)
	require.NoError(t, err)
	assert.ErrorContains(t, joined.Leftover, "yours to delete")
}

func TestATokenGoesOnlyToTheWireThatIssuedIt(t *testing.T) {
	t.Parallel()
	seen := make(chan string, 100)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusNotFound)
	}))
	defer other.Close()
	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer moved.Close()

	m := open(t, home.At(t.TempDir()), moved.URL)
	require.NoError(t, m.Keep("ana", wire.NewToken(wire.Actor{Member: 1})))
	assert.ErrorContains(t, m.Call(t.Context(), "heartbeat", nil, nil), "redirect")
	assert.Empty(t, seen)
	assert.Error(t, open(t, m.Dirs, other.URL).Call(t.Context(), "heartbeat", nil, nil))
	assert.Empty(t, <-seen)
}

func TestAWiresAddressHasOneForm(t *testing.T) {
	dirs := home.At(t.TempDir())

	for typed, want := range map[string]string{
		" HTTPS://Wire.Example:443/mcp/ ": "https://wire.example",
		"wire.example/team/":              "https://wire.example/team",
		"localhost:8080":                  "http://localhost:8080",
	} {
		assert.Equal(t, want, open(t, dirs, typed).URL)
	}

	_, err := client.Open(dirs, "")
	assert.ErrorIs(t, err, client.ErrNoWire)
	_, err = client.Open(dirs, "https://ana:password@wire.example")
	assert.ErrorContains(t, err, "looks like")
}

func TestOnlyAMemberTokenFromTheEnvironmentIsSentAndOnlyToANamedWire(t *testing.T) {
	t.Parallel()
	seen := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	dirs := home.At(t.TempDir())
	stored := wire.NewToken(wire.Actor{Member: 1})
	given := wire.NewToken(wire.Actor{Member: 2})
	require.NoError(t, open(t, dirs, server.URL).Keep("ana", stored))

	for token, want := range map[string]string{"the bridge's": stored, given + "\n": given} {
		m, err := client.Choice{Wire: server.URL, Token: token}.Open(dirs)
		require.NoError(t, err)
		_, err = m.Whoami(t.Context())
		require.Error(t, err)

		require.NotEmpty(t, seen)
		for len(seen) > 0 {
			assert.Equal(t, "Bearer "+want, <-seen)
		}
	}

	_, err := client.Choice{Token: given}.Open(dirs)
	assert.ErrorContains(t, err, "--wire")
	for _, damaged := range []string{given[:20], `"` + given + `"`, "Bearer " + given, "Give it to ci:\n" + given} {
		_, err = client.Choice{Wire: server.URL, Token: damaged}.Open(dirs)
		assert.ErrorContains(t, err, "not a whole member token")
	}
}

func TestAnAccountsTokenIsNotLostToAnAgent(t *testing.T) {
	t.Parallel()
	site := wiretest.New(t, wiretest.Options{})
	ana := join(t, site, "ana")
	ci, err := protocol.AgentAddTool.Call(t.Context(), join(t, site, "ben"), protocol.AgentAddArgs{Name: "ci"})
	require.NoError(t, err)

	_, err = client.Import(t.Context(), ana.Dirs, site.URL, strings.NewReader(ci.Token))
	assert.ErrorContains(t, err, "would replace ana's own")

	lint, err := ana.As("lint")
	require.NoError(t, err)
	assert.ErrorContains(t, lint.Leave(t.Context()), "agent remove lint")

	who, err := ana.Whoami(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "ana", who.Handle)
}
