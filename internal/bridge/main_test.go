package bridge_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge"
	"agentgram/internal/bridge/adapter"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/clock"
	"agentgram/internal/server/localpg/pgtest"
)

type object = stand.Object

// ana is the person at the other end, and chat her private chat's id.
const (
	ana  = 42
	chat = "42"
)

func TestMain(m *testing.M) {
	stand.Main()
	pgtest.Main(m)
}

// rig is a bridge with a stand-in for everything around it.
type rig struct {
	*stand.Client
	t        *testing.T
	config   bridge.Config
	bridge   *bridge.Bridge
	log      lockedBuffer
	agent    *stand.Agent
	telegram *stand.Telegram
	whatsapp *stand.WhatsApp
	slack    *stand.Slack
}

type lockedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(data)
}

func newRig(t *testing.T, changes ...func(*rig)) *rig {
	dir := t.TempDir()
	r := &rig{
		t: t, agent: stand.NewAgent(t), telegram: stand.NewTelegram(t), whatsapp: stand.NewWhatsApp(t),
		slack: stand.NewSlack(t),
	}
	r.config = bridge.Config{
		Listen: "127.0.0.1:0", StateDir: dir, RuntimeFile: filepath.Join(dir, "runtime.json"),
		Home:        home.At(t.TempDir()),
		TelegramAPI: r.telegram.URL, WhatsAppAPI: r.whatsapp.URL, SlackAPI: r.slack.URL,
		Adapters: adapter.Set{}, Limits: bridge.DefaultLimits(), Log: slog.New(slog.NewTextHandler(&r.log, nil)),
	}
	r.config.Limits.Retry = 5 * time.Millisecond
	r.config.Limits.Pace = 0
	r.config.Limits.Progress = 0
	r.config.Limits.Paste = 5 * time.Millisecond
	// Tests move the clock by hours, which a turn that runs meanwhile would take for silence.
	r.config.Limits.Silence = 100_000 * time.Hour
	r.config.Adapters["scripted"] = r.agent.Adapter()
	r.config.Clock = clock.Movable()
	r.config.Sandbox = hold.Unconfined{}
	for _, change := range changes {
		change(r)
	}
	r.start()
	t.Cleanup(func() { r.stop() })
	r.Call("telegram_bot_token_set", object{"token": stand.BotToken})
	return r
}

func withAgent(quirk string, rules ...stand.Rule) func(*rig) {
	return func(r *rig) {
		r.agent = stand.NewAgent(r.t, rules...)
		r.config.Adapters["scripted"] = r.agent.Adapter(quirk)
	}
}

func (r *rig) start() {
	var err error
	r.bridge, err = bridge.Start(r.config)
	require.NoError(r.t, err)
	r.Client = stand.NewClient(r.t, r.bridge.Runtime())
}

func (r *rig) stop() { require.NoError(r.t, r.bridge.Close()) }

func (r *rig) restart() {
	r.stop()
	r.start()
}

// passUntil moves the bridge's clock in steps, since a wait may begin only after the first.
func (r *rig) passUntil(step time.Duration, what string, condition func() bool) {
	r.t.Helper()
	stand.Eventually(r.t, what, func() bool {
		r.config.Clock.Advance(step)
		return condition()
	})
}

// callHurried calls a tool, and moves the clock past whatever the tool waits out.
func (r *rig) callHurried(tool string, arguments object) object {
	r.t.Helper()
	result := make(chan object, 1)
	go func() { result <- r.Call(tool, arguments) }()
	r.passUntil(time.Second, tool, func() bool { return len(result) > 0 })
	return <-result
}

func (r *rig) startAgent(more ...object) string {
	r.t.Helper()
	return r.Call("agent_start", stand.With(object{"adapter": "scripted"}, more...))["sessionId"].(string)
}

// prompt runs a turn and returns its answer.
func (r *rig) prompt(session, text string) any {
	r.t.Helper()
	return r.Call("agent_prompt", object{"sessionId": session, "text": text, "wait_seconds": 50})["answer"]
}

// killAgent ends the process that a session was last started in.
func (r *rig) killAgent(session string) {
	starts := r.agent.Journal("new", "resume", "load")
	require.NoError(r.t, syscall.Kill(starts[len(starts)-1].PID, syscall.SIGKILL))
	r.AwaitSession(session, "alive", false)
}

func toAna(session, text string, more ...object) object {
	return stand.With(object{
		"provider": "telegram", "source": "telegram", "contact_ref": chat, "sessionId": session, "text": text,
	}, more...)
}

func (r *rig) bind(session, source, contact string, more ...object) {
	r.t.Helper()
	r.Call("binding_set", stand.With(object{
		"alias": "default", "source": source, "contact_ref": contact, "sessionId": session,
	}, more...))
}

// push is a person writing in Telegram, delivered by webhook.
func (r *rig) push(from int64, text string, more ...object) stand.Response {
	r.t.Helper()
	return r.Webhook("telegram", r.telegram.Update("message", stand.Message(from, text, more...)))
}

// pair pairs ana, and returns her session.
func (r *rig) pair(more ...object) string {
	r.t.Helper()
	offer := r.Call("telegram_bot_pair", stand.With(object{"adapter": "scripted", "cwd": r.t.TempDir()}, more...))
	r.telegram.Write(ana, "/start "+offer["code"].(string))
	r.telegram.Await("Paired.")
	return r.List("binding_list")[0]["sessionId"].(string)
}

// agentpush imports a server as "default".
func (r *rig) agentpush() *stand.Agentpush {
	server := stand.NewAgentpush(r.t)
	r.Call("mcp_import", object{
		"alias": "default", "url": server.URL, "headers": object{"Authorization": "Bearer " + stand.AgentpushKey},
	})
	return server
}

// watch starts, or restarts, a watcher of that server. It polls at once.
func (r *rig) watch(more ...object) object {
	r.t.Helper()
	return r.Call("inbound_watcher_start", stand.With(object{
		"alias": "default", "source": "whatsapp", "adapter": "scripted", "promptTemplate": "new: {{text}}",
		"pollIntervalMs": 1000,
	}, more...))
}

func (r *rig) awaitWatcher(field string, holds func(value any) bool) {
	r.t.Helper()
	stand.Eventually(r.t, "the watcher's "+field, func() bool {
		return holds(r.List("inbound_watcher_list")[0][field])
	})
}

func is(want any) func(any) bool { return func(value any) bool { return value == want } }

func writeFile(t *testing.T, path string, data []byte) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}
