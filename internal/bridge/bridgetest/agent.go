package bridgetest

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/session"
)

// Agent is the test's view of a scripted ACP agent, which runs as the test binary started
// again (see Main). It answers "echo: TEXT", unless lines of the turn tell it to:
//
//	say TEXT               answer with TEXT, in which \n is a line break
//	history                answer with the earlier turns of the conversation
//	ask TITLE              ask permission, answer "allowed" or "refused", and go on only if allowed
//	call SERVER TOOL JSON  call a tool, and answer with its result
//	wait NAME              wait for Release(NAME)
//	crash NAME             exit, until Release(NAME)
//	send TEXT              send TEXT with transmit_message, and answer nothing
//	later NAME LINE        follow LINE in the background, after Release(NAME)
//	spawn PIPE             start a command in a session of its own, which keeps the named pipe open
//	flood COUNT            answer with COUNT chunks at once, each a dot
//	end REASON             as the last line, end the turn with this stop reason and no echo
//	error CODE MESSAGE     as the last line, fail the turn
type Agent struct {
	t   testing.TB
	dir string
}

// The quirks that an agent can be started with.
const (
	LoadsOnly      = "loads-only"
	RejectsRestore = "rejects-restore"
	DiesRestoring  = "dies-restoring"
	LoggedOut      = "logged-out"
	ReplaysMuch    = "replays-much"
	StdioOnly      = "stdio-only"
)

// Entry is one line of the journal that all of an agent's processes write.
type Entry struct {
	// Event is new, resume, load, turn, done or later.
	Event, Conversation, Text, Cwd, Mode string
	PID, Images                          int
	Servers                              []acp.McpServer
	Env                                  []string
	Meta                                 acp.Meta
}

// Rule has the agent follow Do, with $1 and so on filled in, for a turn that matches.
type Rule struct{ Match, Do string }

// NewAgent returns an agent with an empty journal.
func NewAgent(t testing.TB, rules ...Rule) *Agent {
	a := &Agent{t: t, dir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(a.dir, "rules"), JSON(rules), 0o600))
	return a
}

// Command starts the agent.
func (a *Agent) Command(quirks ...string) []string {
	self, err := os.Executable()
	require.NoError(a.t, err)
	return append([]string{self, agentArgument, a.dir}, quirks...)
}

// Adapter starts the agent. It stands in for a client that can be confined, so unlike a custom
// adapter it takes strangers, and runs for them as for anyone.
func (a *Agent) Adapter(quirks ...string) adapter.Adapter {
	return takesStrangers{adapter.Custom("scripted", a.Command(quirks...))}
}

type takesStrangers struct{ adapter.Adapter }

func (takesStrangers) CheckForStrangers(context.Context, string) error { return nil }

func (s takesStrangers) Launch(ctx context.Context, options adapter.Options) (session.Launch, error) {
	options.Stranger = false
	return s.Adapter.Launch(ctx, options)
}

// Release ends every wait and crash of this name.
func (a *Agent) Release(name string) {
	require.NoError(a.t, os.WriteFile(filepath.Join(a.dir, "released-"+name), nil, 0o600))
}

// Journal lists the entries for some events.
func (a *Agent) Journal(events ...string) []Entry { return journal(a.dir, events...) }

func journal(dir string, events ...string) (entries []Entry) {
	text, _ := os.ReadFile(filepath.Join(dir, "journal"))
	for line := range bytes.Lines(text) {
		// Most lines are skipped undecoded, since tests read the journal again and again.
		wanted := func(event string) bool { return bytes.HasPrefix(line, []byte(`{"Event":"`+event+`"`)) }
		if !slices.ContainsFunc(events, wanted) {
			continue
		}

		var entry Entry
		if err := json.Unmarshal(line, &entry); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Texts lists the text of every turn so far.
func (a *Agent) Texts() (texts []string) {
	for _, turn := range a.Journal("turn") {
		texts = append(texts, turn.Text)
	}
	return texts
}

// Await waits until a turn that holds some text has begun.
func (a *Agent) Await(text string) (turn Entry) {
	a.t.Helper()
	Eventually(a.t, "a turn with "+text, func() bool {
		turns := a.Journal("turn")
		at := slices.IndexFunc(turns, func(e Entry) bool { return strings.Contains(e.Text, text) })
		if at >= 0 {
			turn = turns[at]
		}
		return at >= 0
	})
	return turn
}
