package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// Model is a model's API, with the owner's login.
type Model struct {
	Upstream
	// KeyVariable is where the agent expects that kind of login, and URLVariable where it
	// expects the API's address.
	KeyVariable string
	URLVariable string
}

// Gemini finds the owner's key for Google's API.
func Gemini() (Model, error) {
	model := Model{KeyVariable: "GEMINI_API_KEY", URLVariable: "GOOGLE_GEMINI_BASE_URL"}
	key := os.Getenv(model.KeyVariable)
	if key == "" {
		return model, errors.New("it needs GEMINI_API_KEY, since a Google login cannot be kept outside its sandbox")
	}

	model.Routes = []string{"POST /v1beta/models/{call}"}
	model.Login = fixed("X-Goog-Api-Key", key)
	err := model.findURL("https://generativelanguage.googleapis.com")
	return model, err
}

// Claude finds the login that Claude Code would use, in the same order.
func Claude(ctx context.Context, saved SavedClaudeLogin) (Model, error) {
	model := Model{URLVariable: "ANTHROPIC_BASE_URL"}
	model.Routes = []string{"POST /v1/messages", "POST /v1/messages/count_tokens", "GET /v1/models"}

	for _, cloud := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"} {
		if value := os.Getenv(cloud); value != "" && value != "0" && value != "false" {
			return model, fmt.Errorf("the login of %s cannot be kept outside its sandbox", cloud)
		}
	}

	var err error
	model.KeyVariable, model.Login, err = claudeLogin(ctx, saved)
	if err != nil {
		return model, err
	}
	model.Login = withHeaders(model.Login, os.Getenv("ANTHROPIC_CUSTOM_HEADERS"))
	err = model.findURL("https://api.anthropic.com")
	return model, err
}

func claudeLogin(ctx context.Context, saved SavedClaudeLogin) (variable string, login Login, err error) {
	const (
		authToken  = "ANTHROPIC_AUTH_TOKEN"
		apiKey     = "ANTHROPIC_API_KEY"
		oauthToken = "CLAUDE_CODE_OAUTH_TOKEN"
	)

	if token := os.Getenv(authToken); token != "" {
		return authToken, fixed("Authorization", "Bearer "+token), nil
	}
	if key := os.Getenv(apiKey); key != "" {
		return apiKey, fixed("X-Api-Key", key), nil
	}
	if token := os.Getenv(oauthToken); token != "" {
		return oauthToken, fixed("Authorization", "Bearer "+token), nil
	}
	if saved.subscription(ctx).AccessToken != "" {
		return oauthToken, saved.login, nil
	}
	if key := saved.apiKey(ctx); key != "" {
		return apiKey, fixed("X-Api-Key", key), nil
	}
	return "", nil, errors.New("it is not logged in; run `claude` and log in, or set ANTHROPIC_API_KEY")
}

// withHeaders adds lines of "Name: value" to a login.
func withHeaders(login Login, lines string) Login {
	return func(ctx context.Context) (http.Header, error) {
		header, err := login(ctx)
		if err != nil {
			return nil, err
		}

		for line := range strings.Lines(lines) {
			if name, value, ok := strings.Cut(line, ":"); ok {
				header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
			}
		}
		return header, nil
	}
}

func (m *Model) findURL(standard string) error {
	address, err := url.Parse(cmp.Or(os.Getenv(m.URLVariable), standard))
	if err != nil || address.Host == "" {
		return fmt.Errorf("%s is not a URL", m.URLVariable)
	}
	m.URL = address
	return nil
}
