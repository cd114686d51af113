package client_test

import (
	"bufio"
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
	w, err := client.Open(dirs, address)
	require.NoError(t, err)
	t.Cleanup(w.Close)
	return w
}

func join(t *testing.T, site *wiretest.Wire, handle string) *client.Membership {
	w := open(t, home.At(t.TempDir()), site.URL)
	joined, err := w.Join(t.Context(), "", client.GitHubAPI{URL: site.GitHubURL, Token: handle})
	require.NoError(t, err)
	require.Equal(t, client.Joined{Handle: handle}, joined)
	return w
}

func TestJoinPostCarryAndLeave(t *testing.T) {
	t.Parallel()
	site := wiretest.New(t, wiretest.Options{})
	w := join(t, site, "ana")
	assert.Zero(t, site.GitHub.Gists(), "the proof is deleted")
	info, err := os.Stat(w.File("token.json"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	var out strings.Builder
	byDefault := open(t, w.Dirs, "")
	require.NoError(t, byDefault.CallWords(t.Context(), "post", []string{"space=wire", "body=-", "tags=go, ci"}, strings.NewReader("a=b <c>"), &out))
	require.NoError(t, byDefault.CallWords(t.Context(), "read", []string{"limit=1", "full=true"}, nil, &out))
	assert.Contains(t, out.String(), `tags: go, ci\n\na=b <c>`)
	err = byDefault.CallWords(t.Context(), "claim", []string{"id=99"}, nil, &out)
	assert.True(t, protocol.Refused(err, wire.NotFound))
	assert.Contains(t, out.String(), `"error": "not_found"`)
	assert.ErrorContains(t, byDefault.CallWords(t.Context(), "psot", nil, nil, &out), "post, read")
	err = byDefault.CallWords(t.Context(), "post", []string{"body=-"}, strings.NewReader("\xff\xfea\x00"), &out)
	assert.ErrorContains(t, err, "UTF-8")

	var exported strings.Builder
	require.NoError(t, w.Export(&exported))
	second := home.At(t.TempDir())
	_, err = client.Import(t.Context(), second, strings.NewReader("\uFEFF"+exported.String()+"\r\n"))
	require.NoError(t, err)
	require.NoError(t, open(t, second, "").Leave(t.Context()))

	assert.True(t, protocol.Refused(w.Call(t.Context(), "heartbeat", nil, nil), wire.Unauthenticated))
	_, err = client.Import(t.Context(), second, strings.NewReader(exported.String()))
	assert.ErrorContains(t, err, "not stored")
	require.NoError(t, w.Leave(t.Context()))
	assert.NoFileExists(t, w.File("token.json"))
}

func TestJoinThroughGH(t *testing.T) {
	site, bin := wiretest.New(t, wiretest.Options{}), t.TempDir()
	script := "#!/bin/sh\necho \"$@\" >> " + bin + "/calls\ncase $2 in user) echo ana;; create) echo https://gist.github.com/ana/" + site.GitHub.Publish("ana", "stale") + ";; esac\n"
	require.NoError(t, os.WriteFile(filepath.Join(bin, "gh"), []byte(script), 0o755))
	t.Setenv("PATH", bin)

	_, err := open(t, home.At(t.TempDir()), site.URL).Join(t.Context(), "", client.GH{})
	assert.ErrorContains(t, err, "nonce", "the wire fetched the gist that gh named")
	calls, _ := os.ReadFile(bin + "/calls")
	assert.Regexp(t, `gist create --public .*\ngist delete https://gist.github.com/ana/\w+ --yes`, string(calls), "also a failed proof is deleted")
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
	joined, err := open(t, home.At(t.TempDir()), site.URL).Join(t.Context(), "@Ana", client.ByHand{In: bufio.NewReader(typed), Out: screen})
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

	w := open(t, home.At(t.TempDir()), moved.URL)
	require.NoError(t, w.Keep("ana", wire.NewToken(1)))
	assert.ErrorContains(t, w.Call(t.Context(), "heartbeat", nil, nil), "redirect")
	assert.Empty(t, seen)
	assert.Error(t, open(t, w.Dirs, other.URL).Call(t.Context(), "heartbeat", nil, nil))
	assert.Empty(t, <-seen)
}

func TestAWiresAddressHasOneForm(t *testing.T) {
	dirs := home.At(t.TempDir())
	for typed, want := range map[string]string{
		" HTTPS://Wire.Example:443/mcp/ ": "https://wire.example", "wire.example/team/": "https://wire.example/team", "localhost:8080": "http://localhost:8080",
	} {
		assert.Equal(t, want, open(t, dirs, typed).URL)
	}
	_, err := client.Open(dirs, "")
	assert.ErrorIs(t, err, client.ErrNoWire)
	_, err = client.Open(dirs, "https://ana:password@wire.example")
	assert.ErrorContains(t, err, "looks like")
}
