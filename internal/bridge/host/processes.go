package host

import (
	"context"

	"agentgram/internal/bridge/auth"
	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// Processes tells the launcher what only the running bridge knows about a session.
type Processes struct {
	Store     *state.Store
	Dir       state.Dir
	Launcher  launch.Launcher
	Guard     TaskGuard
	Tokens    auth.Tokens
	BridgeURL string
}

// Launch says how to start a session's process.
func (p Processes) Launch(ctx context.Context, s state.Session, permit session.Permit) (session.Launch, error) {
	_, onWire := p.Store.WireWatcher()
	request := launch.Request{
		Session:   s,
		FilesDir:  p.Dir.Files(s.ID),
		BridgeURL: p.BridgeURL,
		Token:     p.Tokens.ForSession(s.ID),
		OnWire:    onWire,
		Permit:    permit,
	}

	if s.Task != nil {
		task, err := p.Guard.prepare(s)
		if err != nil {
			return session.Launch{}, err
		}
		request.Task = task
	}

	// An agent that cannot ask with buttons asks in its answer. A task is worked on with nobody watching.
	launched, err := p.Launcher.Launch(ctx, request)
	launched.Questions = launched.Questions && s.Owner != nil && s.Task == nil
	return launched, err
}
