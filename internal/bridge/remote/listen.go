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
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	listenSeconds = 25
	// parentInterval is how often a waiting hook looks whether its client is still there.
	parentInterval = 500 * time.Millisecond
	// absentPause is the wait before it looks again for a bridge that is not running.
	absentPause = 2 * time.Second
)

// handover is the cursor after the messages that the conversation was last woken with. They are
// acknowledged only when a turn ends, so that closing the client first loses none.
type handover struct {
	home.Format
	Cursor string `json:"cursor"`
}

// listener fetches the messages of one conversation.
type listener struct {
	Hook
	event        hookEvent
	handoverFile string
	cursor       string
	// answer goes with the cursor, if this hook is for the end of a turn.
	answer *string
	// stays is false for a scripted run, which a waiting hook would keep from exiting.
	stays bool
	// project is the folder in which the conversation offers itself to a pairing, if it stays.
	project string
}

// listen waits in the background until there are messages, or the client has gone.
func (h Hook) listen(ctx context.Context, e hookEvent) (wake bool, err error) {
	l, err := h.newListener(e)
	if err != nil {
		return false, err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go h.stopWithParent(ctx, os.Getppid(), stop)

	lock := flock.New(l.handoverFile + ".lock")
	defer lock.Close()
	alone, err := l.becomeOnlyListener(ctx, lock)
	if !alone {
		return false, err
	}
	return l.awaitTurns(ctx)
}

func (h Hook) newListener(e hookEvent) (*listener, error) {
	dir := filepath.Join(filepath.Dir(h.RuntimeFile), "conversations")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}

	l := &listener{Hook: h, event: e, handoverFile: filepath.Join(dir, home.Key(e.Session)), stays: staysOpen()}
	if l.stays {
		l.project, _ = filepath.EvalSymlinks(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), e.Dir))
	}

	if e.endsTurn() || e.Source == "compact" {
		var last handover
		_, _ = home.Read(l.handoverFile, &last) // without it, messages are repeated rather than lost
		l.cursor = last.Cursor
	} else {
		_ = os.Remove(l.handoverFile)
	}

	if e.endsTurn() && l.cursor != "" {
		l.answer = new(e.lastWords())
	}
	return l, nil
}

// becomeOnlyListener takes the conversation's lock. If an earlier hook has it, this one only acknowledges.
func (l *listener) becomeOnlyListener(ctx context.Context, lock *flock.Flock) (bool, error) {
	alone, err := lock.TryLock()
	if alone {
		return true, nil
	}

	_, _ = l.fetch(ctx, 0, l.project)
	if err != nil || !l.stays || l.event.endsTurn() {
		return false, err
	}

	// At a start, the earlier hook may belong to a client that has just closed, and be about to notice.
	_ = l.Clock.Sleep(ctx, 3*parentInterval)
	return lock.TryLock()
}

func (l *listener) awaitTurns(ctx context.Context) (wake bool, err error) {
	wait := 0
	if l.stays {
		wait = listenSeconds
	}

	// The folder is sent once for each run of the bridge, since it also marks the conversation as just used.
	offered := l.project
	for {
		fetched, err := l.fetch(ctx, wait, offered)
		switch {
		case ctx.Err() != nil:
			return false, nil //nolint:nilerr // the client has gone, which is how a wait ordinarily ends
		case len(fetched.Turns) > 0:
			fmt.Fprint(l.Stderr, describe(fetched.Turns))
			return true, home.Write(l.handoverFile, &handover{Cursor: fetched.Cursor})
		case !l.stays:
			return false, nil
		case err == nil:
			offered = ""
			continue
		case protocol.Refused(err, wire.Invalid):
			l.cursor = "" // the bridge's state is a new one
			l.answer = nil
		}

		offered = l.project
		_ = l.Clock.Sleep(ctx, absentPause)
	}
}

func (l *listener) fetch(ctx context.Context, wait int, project string) (NextResult, error) {
	args := NextArgs{SessionID: l.event.sessionID(), Cursor: l.cursor, Wait: wait, Cwd: project, Answer: l.answer}

	var fetched NextResult
	err := Call(ctx, l.RuntimeFile, "inbound_next", args, &fetched)
	if err == nil {
		l.answer = nil
	}
	return fetched, err
}

// stopWithParent relies on a process getting another parent when its own ends.
func (h Hook) stopWithParent(ctx context.Context, parent int, stop func()) {
	for ctx.Err() == nil && os.Getppid() == parent {
		_ = h.Clock.Sleep(ctx, parentInterval)
	}
	stop()
}

// staysOpen tells a conversation from a scripted run. Only its arguments show whether `claude -p`
// goes on reading its input; where they cannot be read, it is taken for a scripted run.
func staysOpen() bool {
	entry := os.Getenv("CLAUDE_CODE_ENTRYPOINT")
	if entry != "sdk-cli" {
		return !strings.HasPrefix(entry, "sdk-")
	}

	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", os.Getppid()))
	return bytes.Contains(arguments, []byte("--input-format"))
}

// describe quotes chat messages, so that one cannot pass for another sender's.
func describe(turns []Turn) string {
	const (
		fromOwner = "Your user wrote from their chat. The text that ends your turn is sent there, so use " +
			"message_owner only for what they should see sooner: %q\n\n"
		fromContact = "A contact wrote (provider %q, alias %q, source %q, contact_ref %q, thread %q), " +
			"and sees only what you send with transmit_message: %q\n\n"
	)

	var out strings.Builder
	for _, t := range turns {
		switch {
		case t.Provider == "wire":
			fmt.Fprintf(&out, "%s\n\n", t.Text)
		case t.Owner:
			fmt.Fprintf(&out, fromOwner, t.Text)
		default:
			fmt.Fprintf(&out, fromContact, t.Provider, t.Alias, t.Source, t.Contact, t.Thread, t.Text)
		}
	}
	return out.String()
}
