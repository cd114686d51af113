package desk

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/status"
	"agentgram/internal/protocol"
	"agentgram/internal/text/invisible"
)

const (
	// waitSeconds is how long a call waits for the desk to change, and callTimeout is when we give up on it.
	waitSeconds = 45
	callTimeout = 75 * time.Second
	// backlogSeconds is that wait while some needs have not been posted yet.
	backlogSeconds = 1
	longestPause   = time.Minute
)

// follower keeps the owner's chat up to date with one wire's desk.
type follower struct {
	subject
	items    Items
	home     home.Dirs
	interval time.Duration
	log      *slog.Logger

	stop   context.CancelFunc
	health atomic.Pointer[status.Check]
}

func (f *follower) report(result status.Result, format string, args ...any) {
	f.health.Store(new(status.Checkf(result, "desk "+f.wire, format, args...)))
}

// open uses the token as it was read, since reading it again would start a personal wire that was deleted.
func open(dirs home.Dirs, address, token string) (*client.Membership, error) {
	membership, err := client.Open(dirs, address)
	if err != nil {
		return nil, err
	}
	return membership.WithToken(token), nil
}

func (f *follower) run(ctx context.Context) {
	membership, err := open(f.home, f.wire, f.token)
	if err != nil {
		f.report(status.Failing, "%v", err)
		return
	}
	defer membership.Close()

	if agent := membership.TokenAgent(); agent != "" {
		f.report(status.Notice, "this machine has the token of the agent %s, which opens no desk", agent)
		return
	}
	if membership.IsPersonal() {
		membership.Transport = personal.At(f.home).PassiveTransport()
		membership.Header.Set(personal.PassiveHeader, "1")
	}
	f.follow(ctx, membership)
}

// follow says nothing in the chat about a wire that is down. Its needs come when it is back.
func (f *follower) follow(ctx context.Context, membership *client.Membership) {
	retries := backoff.Policy{Clock: f.items.Store.Clock(), First: f.interval, Longest: longestPause}
	var next protocol.DeskArgs
	var failures int

	for ctx.Err() == nil {
		var err error
		next, err = f.look(ctx, membership, next)

		switch {
		case err == nil:
			failures = 0
		case membership.IsPersonal() && !personal.At(f.home).IsRunning(ctx):
			failures = 0
			f.report(status.Works, "the wire is not running; its desk is followed again when it starts")
		case ctx.Err() == nil:
			failures++
			f.report(status.Failing, "%v", err)
			if failures == 1 {
				f.log.Warn("a wire's desk cannot be read, and will be tried again", "wire", f.wire, "error", err)
			}
		}
		_ = retries.Wait(ctx, max(failures, 1), nil)
	}
}

// look reads the desk once, brings the chat up to date, and returns the arguments for the next look.
func (f *follower) look(
	ctx context.Context, membership *client.Membership, args protocol.DeskArgs,
) (protocol.DeskArgs, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()

	desk, err := protocol.DeskTool.Call(ctx, membership, args)
	if err != nil {
		return protocol.DeskArgs{}, err
	}
	fresh, backlog, err := f.items.update(f.subject, desk)
	if err != nil {
		return protocol.DeskArgs{}, err
	}

	for _, need := range fresh {
		news := announcement{need: need, link: membership.Link(need.Task.ID), patch: patchOf(ctx, membership, need)}
		if err := f.items.announce(f.subject, news); err != nil {
			return protocol.DeskArgs{}, err
		}
	}

	f.report(status.Works, "followed, with %d on it", len(desk.Needs))
	if backlog {
		return protocol.DeskArgs{Cursor: desk.Cursor, WaitSeconds: backlogSeconds}, nil
	}
	return protocol.DeskArgs{Cursor: desk.Cursor, WaitSeconds: waitSeconds}, nil
}

// patchOf fetches what a result changes, since a phone may not reach the wire's pages. If that fails, the
// message says where to read it.
func patchOf(ctx context.Context, membership *client.Membership, need protocol.Need) *provider.Attachment {
	if !showsPatch(need) {
		return nil
	}
	patch, err := membership.Patch(ctx, need.Post.ID)
	if err != nil || patch == "" {
		return nil
	}

	return &provider.Attachment{
		Type: provider.Document,
		Name: "task-" + need.Task.ID.String() + ".diff",
		MIME: "text/plain",
		Data: []byte(invisible.SpellBytes(patch)),
	}
}
