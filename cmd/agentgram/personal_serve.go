package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
	"agentgram/internal/server/github"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/web"
)

type servePersonalCommand struct {
	Idle time.Duration `default:"1h" help:"Stop after this long without a request."`
}

func (c servePersonalCommand) check(context.Context) error { return checkPositive("--idle", c.Idle) }

func (c servePersonalCommand) Run(ctx context.Context) error {
	dirs, err := home.Find()
	if err != nil {
		return err
	}
	host, err := personal.At(dirs).Host(ctx)
	if err != nil {
		return err
	}
	defer host.Close()

	browsers, err := host.ListenForBrowsers()
	if err != nil {
		return err
	}
	defer browsers.Close()

	logger := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	slog.SetDefault(logger)

	// These flags come from no environment, so nothing that is set for a team's wire reaches this one.
	flags := serveCommand{Private: true, Limits: "off,body=0,patch_kb=0", GitHubAPI: github.DefaultAPI}
	flags.DataDir = host.DataDir()
	policy, err := flags.policy()
	if err != nil {
		return err
	}
	config, err := flags.webConfig(browsers.Addr().(*net.TCPAddr), logger)
	if err != nil {
		return err
	}
	config.Personal = true

	return flags.withStore(ctx, store.Config{Policy: policy, Logger: logger}, func(s *store.Store) error {
		if err := admitOwner(ctx, s, dirs); err != nil {
			return err
		}
		config.Store = s
		return c.serve(ctx, host, config, browsers)
	})
}

func (c servePersonalCommand) serve(
	ctx context.Context, host *personal.Host, config web.Config, browsers net.Listener,
) error {
	server, err := web.New(ctx, config)
	if err != nil {
		return err
	}
	defer server.Close()
	server.Router.Pre(func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(request echo.Context) error {
			if request.Request().Header.Get(personal.PassiveHeader) == "" {
				host.NoteRequest()
			}
			return next(request)
		}
	})

	commands, err := host.ListenForCommands()
	if err != nil {
		return err
	}
	fmt.Printf("The personal wire is serving on %s\n", config.PublicURL)

	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(ctx, browsers) })
	group.Go(func() error { return server.Serve(ctx, commands) })

	host.AwaitEnd(ctx, c.Idle)
	stop()
	return group.Wait()
}

// admitOwner makes the user a member, unless the stored token shows that this has been done.
// The token is stored last, so a start that was cut short is repeated.
func admitOwner(ctx context.Context, s *store.Store, dirs home.Dirs) error {
	token, err := client.PersonalToken(dirs)
	if err != nil {
		return err
	}
	isMember, err := admits(ctx, s, token)
	if isMember || err != nil {
		return err
	}

	invite := &wire.Invite{Name: personal.Handle()}
	members, err := s.InvitedMembers(ctx)
	if err != nil {
		return err
	}
	if len(members) > 0 { // the token was lost, and the user may have another name by now
		invite.Name = members[0].Handle
		if err := s.Do(ctx, &wire.Uninvite{Name: invite.Name}); err != nil {
			return err
		}
	}

	if err := s.Do(ctx, invite); err != nil {
		return err
	}
	return client.KeepPersonalToken(dirs, invite.Name, invite.Token)
}

func admits(ctx context.Context, s *store.Store, token string) (bool, error) {
	credential, err := wire.ParseToken(token)
	if err == nil {
		_, _, err = s.Whoami(ctx, credential)
	}

	refusal, isRefusal := errors.AsType[*wire.Error](err)
	if isRefusal && refusal.Code == wire.Unauthenticated {
		return false, nil
	}
	return err == nil, err
}
