package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"agentgram/internal/clock"
)

// SavedClaudeLogin is what Claude Code saved when the owner logged in. It is only read here:
// renewing a subscription's token replaces the refresh token, so that is left to Claude Code.
type SavedClaudeLogin struct {
	Clock clock.Clock
	// Renew has Claude Code renew its token.
	Renew func(context.Context) error
}

type subscription struct {
	AccessToken string `json:"accessToken"`
	ExpiresAt   int64  `json:"expiresAt"`
}

// login reads the token for each request, because the owner's own sessions renew it too.
func (s SavedClaudeLogin) login(ctx context.Context) (http.Header, error) {
	token := s.subscription(ctx)
	if !s.usable(token) {
		_ = s.Renew(ctx) // the token itself shows whether that worked
		token = s.subscription(ctx)
	}

	if !s.usable(token) {
		return nil, errors.New("the login of Claude Code has expired; run `claude` and log in")
	}
	return http.Header{"Authorization": {"Bearer " + token.AccessToken}}, nil
}

func (s SavedClaudeLogin) usable(token subscription) bool {
	expired := token.ExpiresAt != 0 && time.UnixMilli(token.ExpiresAt).Before(s.Clock.Now().Add(time.Minute))
	return token.AccessToken != "" && !expired
}

func (SavedClaudeLogin) subscription(ctx context.Context) subscription {
	text := fromKeychain(ctx, "Claude Code-credentials")
	if text == "" {
		text = fromClaudeFile(".claude", ".credentials.json")
	}

	var saved struct {
		Subscription subscription `json:"claudeAiOauth"`
	}
	_ = json.Unmarshal([]byte(text), &saved) // what cannot be read is no login
	return saved.Subscription
}

func (SavedClaudeLogin) apiKey(ctx context.Context) string {
	var saved struct {
		Key string `json:"primaryApiKey"`
	}
	_ = json.Unmarshal([]byte(fromClaudeFile("", ".claude.json")), &saved) // what cannot be read is no login
	return cmp.Or(fromKeychain(ctx, "Claude Code"), saved.Key)
}

// fromClaudeFile reads a file in CLAUDE_CONFIG_DIR, or else in a folder of the owner's home.
func fromClaudeFile(folder, name string) string {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, folder))
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return string(text)
}

// fromKeychain reads the login of Claude Code's default folder. Another folder's login is not
// under this name, and may be of another account.
func fromKeychain(ctx context.Context, service string) string {
	if runtime.GOOS != "darwin" || os.Getenv("CLAUDE_CONFIG_DIR") != "" {
		return ""
	}
	text, _ := exec.CommandContext(ctx, "/usr/bin/security", "find-generic-password", "-w", "-s", service).Output()
	return strings.TrimSpace(string(text))
}
