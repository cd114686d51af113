package bridge

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

const typingInterval = 4 * time.Second

// host is the bridge as its sessions see it.
type host struct{ *Bridge }

func (b *Bridge) launcher() launch.Launcher {
	return launch.Launcher{
		Store:       b.store,
		Adapters:    b.config.Adapters,
		Executable:  b.config.Executable,
		StateDir:    b.config.StateDir,
		RuntimeFile: b.config.RuntimeFile,
		Home:        b.config.Home,
	}
}

func (h host) Launch(ctx context.Context, s state.Session, permit session.Permit) (session.Launch, error) {
	request := launch.Request{
		Session:   s,
		FilesDir:  h.filesDir(s.ID),
		BridgeURL: h.runtime.URL(),
		Token:     h.sessionToken(s.ID),
		Permit:    permit,
	}
	_, request.OnWire = h.wireWatcher()

	if s.Task != nil {
		task, err := h.guardLaunch(s)
		if err != nil {
			return session.Launch{}, err
		}
		request.Task = task
	}
	return h.launcher().Launch(ctx, request)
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
