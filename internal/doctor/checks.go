package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/setup"
	"agentgram/internal/bridge/adapter"
	"agentgram/internal/protocol"
	"agentgram/internal/server/localpg"
	"agentgram/internal/wire"
	"agentgram/store"
)

// Git checks git.
func Git() Check { return Check{Name: "git", Try: git.Check} }

// Sandbox starts a command in the sandbox.
func Sandbox(runner confine.Runner) Check {
	return Check{Name: "sandbox", Try: func(ctx context.Context) (string, error) {
		return "it starts, and keeps a command in", runner.Check(ctx)
	}}
}

// OwnPostgres checks the programs for the Postgres that a wire starts under dataDir.
func OwnPostgres(name, dataDir string) Check {
	return Check{Name: name, Try: func(ctx context.Context) (string, error) {
		version, err := localpg.Check(ctx, dataDir)
		return version + ", with its backup tools", downloadable(err)
	}}
}

// Database checks a Postgres that somebody else runs, and the programs for its backups.
func Database(dsn string) Check {
	return Check{Name: "database", Try: func(ctx context.Context) (string, error) {
		if err := store.Reach(ctx, dsn); err != nil {
			return "", err
		}
		if _, err := store.Inspect(ctx, dsn); err != nil {
			return "", err
		}
		if err := store.CheckWritable(ctx, dsn); err != nil {
			return "", err
		}
		version, err := localpg.CheckTools(ctx, dsn)
		return "Postgres " + version + " answers, and its backup tools are here", downloadable(err)
	}}
}

func downloadable(err error) error {
	if errors.Is(err, localpg.ErrNotDownloaded) {
		return optional{err}
	}
	return err
}

// Client checks that run and work can use a client: it is logged in, and runs the guard's hook. No model is called.
func Client(runner confine.Runner, name guard.Client) Check {
	return Check{Name: string(name), Try: func(ctx context.Context) (string, error) {
		agent, err := headless.New(headless.Options{Dirs: runner.Dirs, Self: runner.Self, Client: string(name)})
		if err != nil {
			return "", err
		}

		billing, err := agent.Check(ctx)
		fault, isFault := errors.AsType[*headless.Fault](err)
		switch {
		case !isFault:
			return "it runs the guard's hook; " + billing.String(), err
		case fault.Kind == headless.Sandbox:
			return "", optional{errors.New("it is not tried until the sandbox works")}
		}
		return "", errors.New(fault.Detail)
	}}
}

// NoClient stands for the clients where none is installed.
func NoClient() Check {
	return Check{Name: "client", Try: func(context.Context) (string, error) {
		return "", optional{errors.New("none of claude, codex and gemini is on PATH. Only agents need one, such as: " +
			"npm install -g @anthropic-ai/claude-code")}
	}}
}

// Setup checks the tools and the hooks that a client has in the owner's own conversations.
func Setup(s setup.Setup) Check {
	return Check{Name: string(s.Client) + " setup", Try: func(context.Context) (string, error) {
		err := s.Check()
		if errors.Is(err, setup.ErrNotSetUp) {
			err = optional{fmt.Errorf("run and work do without it. To use a wire from your own conversations: "+
				"agentgram setup %s", s.Client)}
		}
		return "its tools, skills and hooks are in place", err
	}}
}

// Node checks what the bridge needs to start Claude Code.
func Node() Check {
	return Check{Name: "node", Try: func(ctx context.Context) (string, error) {
		claude, err := adapter.Set{}.Find(adapter.ClaudeCode)
		if err != nil {
			return "", err
		}
		if err := claude.Check(ctx); err != nil {
			return "", optional{fmt.Errorf("only the bridge needs it: %w", err)}
		}
		return "new enough for the bridge", nil
	}}
}

// Wire checks that the chosen wire answers, and takes this machine's token.
func Wire(open func() (*client.Membership, error)) Check {
	return Check{Name: "wire", Try: func(ctx context.Context) (string, error) {
		membership, err := open()
		if errors.Is(err, client.ErrNoWire) {
			const advice = "none is chosen, and run needs none. To join one: agentgram join --wire URL"
			return "", optional{errors.New(advice)}
		}
		if err != nil {
			return "", err
		}
		defer membership.Close()

		who, err := membership.Whoami(ctx)
		if protocol.Refused(err, wire.Unauthenticated) {
			_, noToken := membership.RequireCredentials()
			return "", cmp.Or(noToken, fmt.Errorf("%s: %w\nStore a new token with `agentgram token import`, "+
				"or get one with `agentgram join`", membership.URL, err))
		}
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s answers, and takes the token of %s", membership.URL, who.Handle), nil
	}}
}
