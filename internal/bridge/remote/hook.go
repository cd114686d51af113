package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/client"
	"agentgram/internal/home"
	"agentgram/internal/wire"
)

// ExitWake is the exit code with which a background hook has Claude Code read its standard error.
const ExitWake = 2

const (
	listenSeconds = 25
	absentPause   = 2 * time.Second
)

// Hook ties an open Claude Code conversation to the bridge.
type Hook struct {
	RuntimeFile    string
	Stdout, Stderr io.Writer
}

type hookEvent struct {
	Name     string          `json:"hook_event_name"`
	Session  string          `json:"session_id"`
	Source   string          `json:"source"`
	Dir      string          `json:"cwd"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
}

func (e hookEvent) sessionID() string { return "claude-" + e.Session }

// Run answers one event, and reports whether it wrote messages that should wake the conversation.
func (h Hook) Run(ctx context.Context, stdin io.Reader) (wake bool, err error) {
	var e hookEvent
	if err := json.NewDecoder(stdin).Decode(&e); err != nil || e.Session == "" {
		return false, errors.New("the hook's input is not an event of Claude Code")
	}
	if InSession() {
		return false, nil
	}
	switch e.Name {
	case "PreToolUse":
		return false, h.nameConversation(e)
	case "PostToolUse":
		h.followPost(ctx, e)
	case "SessionStart", "Stop":
		return h.listen(ctx, e)
	}
	return false, nil
}

// nameConversation tells the bridge who calls. The server cannot know: its process outlives conversations.
func (h Hook) nameConversation(e hookEvent) error {
	if tool, ours := strings.CutPrefix(e.Tool, "mcp__"+ServerName+"__"); !ours || !actsAsCaller(tool) {
		return nil
	}
	type output struct {
		Event string                     `json:"hookEventName"`
		Input map[string]json.RawMessage `json:"updatedInput"`
	}
	return json.NewEncoder(h.Stdout).Encode(map[string]output{"hookSpecificOutput": {e.Name, withSession(e.Input, e.sessionID())}})
}

// followPost has answers to a post on the wire come to this conversation, if a bridge watches the wire.
func (h Hook) followPost(ctx context.Context, e hookEvent) {
	var text string
	var post struct{ ID string }
	if json.Unmarshal(e.Response, &text) == nil && json.Unmarshal([]byte(text), &post) == nil && post.ID != "" {
		_ = Call(ctx, h.RuntimeFile, "wire_follow", map[string]string{"sessionId": e.sessionID(), "id": post.ID}, nil)
	}
}

// handover is the cursor after the messages that the conversation was last woken with. They are
// acknowledged only when a turn ends, so that closing the client first loses none.
type handover struct {
	home.Format
	Cursor string `json:"cursor"`
}

type fetched struct {
	Cursor string
	Turns  []struct {
		Provider, Alias, Source, Thread, Text string
		Contact                               string `json:"contact_ref"`
		Owner                                 bool
	}
}

// listen waits in the background until there are messages, or the client has gone.
func (h Hook) listen(ctx context.Context, e hookEvent) (wake bool, err error) {
	path := filepath.Join(filepath.Dir(h.RuntimeFile), "conversations", home.Key(e.Session))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	var handed handover
	if e.Name == "Stop" || e.Source == "compact" {
		_, _ = home.Read(path, &handed) // without it, messages are repeated rather than lost
	}
	dir, _ := filepath.EvalSymlinks(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), e.Dir))
	next := func(wait int, dir string) (got fetched, err error) {
		err = Call(ctx, h.RuntimeFile, "inbound_next", struct {
			SessionID string `json:"sessionId"`
			Cursor    string `json:"cursor,omitempty"`
			Wait      int    `json:"wait_seconds"`
			Cwd       string `json:"cwd,omitempty"`
		}{e.sessionID(), handed.Cursor, wait, dir}, &got)
		return got, err
	}

	lock := flock.New(path + ".lock")
	if alone, err := lock.TryLock(); !alone {
		_, _ = next(0, dir) // an earlier hook is listening; this one only acknowledges
		return false, err
	}
	defer lock.Close()
	for parent, offered := os.Getppid(), dir; os.Getppid() == parent && ctx.Err() == nil; {
		got, err := next(listenSeconds, offered)
		if offered = ""; err != nil {
			if client.Refused(err, wire.Invalid) {
				handed.Cursor = "" // the bridge's state is a new one
			}
			offered = dir
			_ = provider.Sleep(ctx, absentPause)
		} else if len(got.Turns) > 0 && os.Getppid() == parent {
			fmt.Fprint(h.Stderr, got)
			return true, home.Write(path, &handover{Cursor: got.Cursor})
		}
	}
	return false, nil
}

// String quotes chat messages, so that one cannot pass for another sender's.
func (f fetched) String() string {
	var out strings.Builder
	for _, turn := range f.Turns {
		switch {
		case turn.Provider == "wire":
			fmt.Fprintf(&out, "%s\n\n", turn.Text)
		case turn.Owner:
			fmt.Fprintf(&out, "Your user wrote from their chat, and sees only what you send with message_owner: %q\n\n", turn.Text)
		default:
			fmt.Fprintf(&out, "A contact wrote (provider %q, alias %q, source %q, contact_ref %q, thread %q), and sees only what you send with transmit_message: %q\n\n",
				turn.Provider, turn.Alias, turn.Source, turn.Contact, turn.Thread, turn.Text)
		}
	}
	return out.String()
}
