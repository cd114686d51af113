package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/agent/guard"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

const typingInterval = 4 * time.Second

// host is the bridge as its sessions see it.
type host struct{ *Bridge }

// builtInAdapters are each an npm package and the command that it installs.
func builtInAdapters() map[string][]string {
	return map[string][]string{
		claudeCode: {"@agentclientprotocol/claude-agent-acp", "claude-agent-acp"},
		"codex":    {"@agentclientprotocol/codex-acp", "codex-acp"},
		"gemini":   {"@google/gemini-cli", "gemini", "--acp"},
		"opencode": {"opencode-ai", "opencode", "acp"},
	}
}

// adapter returns an adapter's command. A built-in one that is not installed runs through npx.
func (b *Bridge) adapter(name string) ([]string, error) {
	if command, ok := b.config.Adapters[name]; ok {
		return command, nil
	}
	known := builtInAdapters()
	entry, ok := known[name]
	if !ok {
		maps.Copy(known, b.config.Adapters)
		return nil, fmt.Errorf("there is no adapter %q; use one of %s, or add it with --adapter NAME=COMMAND",
			name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	if _, err := exec.LookPath(entry[1]); err != nil {
		return append([]string{"npx", "-y", entry[0]}, entry[2:]...), nil //nolint:nilerr // not installed
	}
	return entry[1:], nil
}

// claudeOptions are read by Claude's adapter and ignored by others.
type claudeOptions struct {
	// AllowedTools run without a permission request.
	AllowedTools []string `json:"allowedTools"`
	AllowBypass  bool     `json:"allowDangerouslySkipPermissions"`
	// Verbatim keeps a turn's "@path" from reading that file, and its "/name" from running that
	// command. Neither would pass a permission request or the guard.
	Verbatim bool `json:"verbatimPrompts"`

	Settings       json.RawMessage `json:"settings,omitempty"`
	SettingSources []string        `json:"settingSources,omitzero"`
	OnlyOurServers bool            `json:"strictMcpConfig,omitempty"`
}

func (h host) Launch(_ context.Context, s state.Session) (session.Launch, error) {
	launch := session.Launch{FilesDir: h.filesDir(s.ID), Meta: acp.Meta{}}
	var err error
	if launch.Command, err = h.adapter(s.Adapter); err != nil {
		return launch, err
	}
	if err := os.MkdirAll(launch.FilesDir, 0o700); err != nil {
		return launch, err
	}
	if strings.HasPrefix(s.Cwd, h.scratchDir("")+string(os.PathSeparator)) {
		if err := os.MkdirAll(s.Cwd, 0o700); err != nil {
			return launch, err
		}
	}
	launch.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TELEGRAM_BOT_TOKEN=") })
	launch.Env = append(launch.Env, remote.URLVariable+"="+h.runtime.URL()+"/mcp", remote.TokenVariable+"="+h.sessionToken(s.ID))

	var theirs []acp.McpServer
	for _, server := range s.Servers {
		if server.CredentialRef != "" {
			credential, ok := h.store.Credential(server.CredentialRef)
			if !ok {
				return launch, missingCredential(server.CredentialRef)
			}
			server.Headers = maps.Collect(maps.All(server.Headers))
			server.Headers["Authorization"] = "Bearer " + strings.TrimPrefix(credential.Token, "Bearer ")
		}
		theirs = append(theirs, acpServer(server))
	}
	options := claudeOptions{AllowedTools: []string{"mcp__" + remote.ServerName}, Verbatim: true}
	if s.Stranger {
		// What the owner's own settings allow unasked is not for a stranger.
		options.SettingSources, options.OnlyOurServers = []string{}, true
	}
	_, onWire := h.wireWatcher()
	if s.Task != nil {
		server, err := h.guardLaunch(s, &launch, &options)
		if err != nil {
			return launch, err
		}
		theirs, onWire = append(theirs, server), false
	} else if onWire = onWire && !s.Stranger; onWire {
		for _, tool := range []string{"spaces", "read", "thread", "source", "search", "agents"} {
			options.AllowedTools = append(options.AllowedTools, "mcp__"+guard.ServerName+"__"+tool)
		}
	}
	launch.Servers = func(http bool) []acp.McpServer {
		servers := append(theirs, h.ownServer(s, remote.ServerName, "/mcp", http))
		if onWire {
			servers = append(servers, h.ownServer(s, guard.ServerName, "/mcp/wire", http))
		}
		return servers
	}
	return launch, launch.Meta.Set("claudeCode", map[string]claudeOptions{"options": options})
}

func missingCredential(name string) error {
	return fmt.Errorf("no credential is stored as %q; add it with credential_set", name)
}

// ownServer gives a session one of the bridge's MCP endpoints, under the session's own token.
func (h host) ownServer(s state.Session, name, path string, http bool) acp.McpServer {
	url, token := h.runtime.URL()+path, h.sessionToken(s.ID)
	server := provider.Server{URL: url, Headers: map[string]string{"Authorization": "Bearer " + token}}
	if !http {
		server = provider.Server{
			Command: h.config.Executable, Args: []string{"bridge", "connect"},
			Env: map[string]string{remote.URLVariable: url, remote.TokenVariable: token},
		}
	}
	return acpServer(state.Server{Name: name, Server: server})
}

func acpServer(s state.Server) acp.McpServer {
	headers, env := []acp.HttpHeader{}, []acp.EnvVariable{}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		headers = append(headers, acp.HttpHeader{Name: name, Value: s.Headers[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		env = append(env, acp.EnvVariable{Name: name, Value: s.Env[name]})
	}
	switch {
	case s.Command != "":
		return acp.McpServer{Stdio: &acp.McpServerStdio{Name: s.Name, Command: s.Command, Args: append([]string{}, s.Args...), Env: env}}
	case s.Type == "sse":
		return acp.McpServer{Sse: &acp.McpServerSseInline{Type: "sse", Name: s.Name, Url: s.URL, Headers: headers}}
	}
	return acp.McpServer{Http: &acp.McpServerHttpInline{Type: "http", Name: s.Name, Url: s.URL, Headers: headers}}
}

func (h host) Compose(ctx context.Context, s state.Session, turn state.Turn) session.Prompt {
	prompt := h.withFiles(ctx, s.ID, turn)
	_ = h.store.View(func(tx *state.Tx) {
		if turn.From.Contact != "" && (readsAsCommand(prompt.Text) || (!turn.Untrusted && tx.Shared(s.ID, turn.From.Contact))) {
			prompt.Text = fmt.Sprintf("[From %q on %q, alias %q]\n%s", turn.From.Contact, turn.From.Source, turn.From.Alias, prompt.Text)
		}
	})
	return prompt
}

// readsAsCommand reports whether an adapter might obey a prompt itself, with no permission
// request, as Claude's does "/plugin install". A line before the text prevents that.
func readsAsCommand(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, "$")
}

// Attend shows the typing sign while an answer is on its way.
func (h host) Attend(ctx context.Context, _ state.Session, turn state.Turn) {
	p, ok := h.providers[turn.From.Provider]
	for ok && turn.AutoReply {
		ok = p.Typing(ctx, turn.From, turn.Ref) == nil && h.config.Clock.Sleep(ctx, typingInterval) == nil
	}
}

func (h host) Finish(tx *state.Tx, s state.Session, turn state.Turn, outcome session.Outcome) {
	text := outcome.Answer
	if outcome.Failure != "" {
		text = "The agent could not handle that message. It has been set aside, not lost."
		if s.Owner != nil && s.Owner.SameChat(turn.From) {
			text += "\n" + outcome.Failure
		}
	}
	if turn.AutoReply && !provider.Blank(text) {
		h.post(tx, turn.From, s.ID, provider.Outgoing{Text: text})
	}
}
