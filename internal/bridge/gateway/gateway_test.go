package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/gateway"
)

// useAPI clears the machine's logins, and serves an API that answers with what it was sent.
func useAPI(t *testing.T) (configDir string) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s|%s|%s|%s",
			r.URL, r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), r.Header.Get("X-Team"))
	}))
	t.Cleanup(api.Close)

	for _, name := range []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_OAUTH_TOKEN",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "GEMINI_API_KEY",
	} {
		t.Setenv(name, "")
	}
	configDir = t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", configDir)
	t.Setenv("ANTHROPIC_BASE_URL", api.URL+"/base")
	return configDir
}

func post(g *gateway.Gateway, path, key string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, path, nil)
	request.Header.Set("Authorization", "Bearer "+key)

	response := httptest.NewRecorder()
	g.ServeHTTP(response, request)
	return response
}

func TestOnlyNamedRoutesPassAndTheyGetTheOwnersLogin(t *testing.T) {
	useAPI(t)
	t.Setenv("ANTHROPIC_API_KEY", "owners")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: blue")
	model, err := gateway.Claude(t.Context(), gateway.SavedClaudeLogin{})
	require.NoError(t, err)
	g := gateway.New(model.Upstream)

	assert.Equal(t, "/base/v1/messages?beta=true|owners||blue", post(g, "/v1/messages?beta=true", g.Key).Body.String())
	for _, key := range []string{"", "owners"} {
		assert.Equal(t, http.StatusUnauthorized, post(g, "/v1/messages", key).Code)
	}
	for _, path := range []string{"/v1/files", "/v1/messages/batches", "/v1/messages/%2e%2e/files", "/mcp"} {
		assert.Equal(t, http.StatusNotFound, post(g, path, g.Key).Code, path)
	}
}

func TestASubscriptionIsRenewedByClaudeCodeWhenItHasExpired(t *testing.T) {
	file := filepath.Join(useAPI(t), ".credentials.json")
	save := func(token string, lifetime time.Duration) error {
		const form = `{"claudeAiOauth": {"accessToken": %q, "expiresAt": %d}}`
		return os.WriteFile(file, fmt.Appendf(nil, form, token, time.Now().Add(lifetime).UnixMilli()), 0o600)
	}
	renewedFor := time.Hour
	renew := func(context.Context) error { return save("renewed", renewedFor) }

	require.NoError(t, save("first", time.Hour))
	model, err := gateway.Claude(t.Context(), gateway.SavedClaudeLogin{Renew: renew})
	require.NoError(t, err)
	g := gateway.New(model.Upstream)
	assert.Contains(t, post(g, "/v1/messages", g.Key).Body.String(), "|Bearer first|")

	require.NoError(t, save("first", -time.Hour))
	assert.Contains(t, post(g, "/v1/messages", g.Key).Body.String(), "|Bearer renewed|")

	renewedFor = -time.Hour
	require.NoError(t, save("first", -time.Hour))
	assert.Contains(t, post(g, "/v1/messages", g.Key).Body.String(), "has expired")
}

func TestALoginThatCannotStayOutsideIsRefused(t *testing.T) {
	useAPI(t)

	_, err := gateway.Claude(t.Context(), gateway.SavedClaudeLogin{})
	assert.ErrorContains(t, err, "not logged in")

	t.Setenv("CLAUDE_CODE_USE_BEDROCK", "1")
	_, err = gateway.Claude(t.Context(), gateway.SavedClaudeLogin{})
	assert.ErrorContains(t, err, "CLAUDE_CODE_USE_BEDROCK")

	_, err = gateway.Gemini()
	assert.ErrorContains(t, err, "GEMINI_API_KEY")
}
