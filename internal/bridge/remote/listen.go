package remote

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/clock"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	listenSeconds = 25
	parentCheck   = 500 * time.Millisecond
	absentPause   = 2 * time.Second
)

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
	} else {
		_ = os.Remove(path)
	}
	ctx, stop := whileParentLives(ctx)
	defer stop()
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

	wait, stays := listenSeconds, staysOpen()
	if !stays {
		wait, dir = 0, ""
	}
	lock := flock.New(path + ".lock")
	if alone, err := lock.TryLock(); !alone {
		// An earlier hook is listening, so this one only acknowledges. At a start, though, that
		// one may belong to a client that has just closed.
		if _, _ = next(0, dir); err != nil || !stays || e.Name == "Stop" || (clock.Clock{}).Sleep(ctx, 3*parentCheck) != nil {
			return false, err
		}
		if alone, err = lock.TryLock(); !alone {
			return false, err
		}
	}
	defer lock.Close()
	for offered := dir; ; {
		got, err := next(wait, offered)
		switch {
		case ctx.Err() != nil:
			return false, nil
		case len(got.Turns) > 0:
			fmt.Fprint(h.Stderr, got)
			return true, home.Write(path, &handover{Cursor: got.Cursor})
		case !stays:
			return false, nil
		case err == nil:
			offered = ""
		default:
			if offered = dir; protocol.Refused(err, wire.Invalid) {
				handed.Cursor = "" // the bridge's state is a new one
			}
			_ = clock.Clock{}.Sleep(ctx, absentPause)
		}
	}
}

func whileParentLives(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	go func(parent int) {
		for (clock.Clock{}).Sleep(ctx, parentCheck) == nil {
			if os.Getppid() != parent {
				stop()
			}
		}
	}(os.Getppid())
	return ctx, stop
}

// staysOpen tells a conversation from a scripted run, which a waiting hook would keep from exiting.
func staysOpen() bool {
	entry := os.Getenv("CLAUDE_CODE_ENTRYPOINT")
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", os.Getppid()))
	return !strings.HasPrefix(entry, "sdk-") || (entry == "sdk-cli" && bytes.Contains(arguments, []byte("--input-format")))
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
