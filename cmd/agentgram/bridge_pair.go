package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/clock"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/tools"
)

type bridgePairCommand struct {
	App           string `arg:"" enum:"telegram" help:"telegram."`
	Token         string `env:"TELEGRAM_BOT_TOKEN" placeholder:"TOKEN" help:"The bot's token, or - to read it. It is asked for if none is stored."`
	Alias         string `default:"default" help:"The name to keep the bot under."`
	Agent         string `placeholder:"NAME" help:"The agent to start (default: the first --adapter, or else claude-code)."`
	Permissions   string `default:"ask" enum:"ask,deny,allow" help:"When the agent wants to use a tool: ask in the chat, deny or allow."`
	Attach        bool   `help:"Pair with the Claude Code that is open in this folder, instead of starting an agent."`
	DeleteWebhook bool   `help:"Remove the bot's webhook, which rules out polling."`
	daemonFlags
}

// Run pairs through the running bridge. If there is none, it becomes the bridge and stays.
func (c bridgePairCommand) Run(ctx context.Context, paths *bridgeCommand) (err error) {
	_, err = remote.Read(paths.RuntimeFile)
	serving := errors.Is(err, remote.ErrNotRunning)
	if serving {
		b, unstarted := c.start(paths)
		if unstarted != nil {
			return unstarted
		}
		defer func() { err = errors.Join(err, b.Close()) }()
	}
	call := func(tool string, arguments, result any) error {
		return plainly(remote.Call(ctx, paths.RuntimeFile, tool, arguments, result))
	}
	if err := c.storeToken(ctx, call); err != nil {
		return err
	}

	args := tools.PairArgs{Alias: c.Alias, Adapter: c.Agent, Permissions: c.Permissions, Attach: c.Attach, DeleteWebhook: c.DeleteWebhook}
	if args.Adapter == "" && len(c.Adapter) > 0 {
		args.Adapter, _, _ = strings.Cut(c.Adapter[0], "=")
	}
	if args.Cwd, err = workingDir(); err != nil {
		return err
	}
	var offer tools.PairResult
	if err := call("telegram_bot_pair", args, &offer); err != nil {
		return err
	}
	fmt.Printf("\nOpen %s and press Start,\nor send @%s this code within ten minutes: %s\n\n", offer.Link, offer.Bot, offer.Code)
	if err := awaitPairing(ctx, call, offer); err != nil {
		return err
	}
	fmt.Println("Paired. The bot ignores everyone else.")
	if serving {
		fmt.Println("Leave this running. Next time, `agentgram bridge` is enough.")
		<-ctx.Done()
	}
	return nil
}

type toolCaller func(tool string, arguments, result any) error

func (c bridgePairCommand) storeToken(ctx context.Context, call toolCaller) error {
	var stored struct{ Bot string }
	if c.Token == "" && call("telegram_bot_token_status", map[string]any{"alias": c.Alias, "check": true}, &stored) == nil {
		fmt.Printf("Using the stored token of @%s. For another bot, pass --token -\n", stored.Bot)
		return nil
	}
	if c.Token == "" || c.Token == "-" {
		var err error
		c.Token, err = readSecret(ctx, "Paste the token that @BotFather gave you for /newbot (it stays hidden): ")
		if err != nil {
			return err
		}
	}
	return call("telegram_bot_token_set", map[string]string{"alias": c.Alias, "token": c.Token}, nil)
}

func awaitPairing(ctx context.Context, call toolCaller, offer tools.PairResult) error {
	type watcher struct {
		WatcherID string
		Pairing   bool
		PairedAt  string
		Problem   string `json:"last_error"`
	}
	for shown := ""; ; {
		var watchers []watcher
		if err := call("inbound_watcher_list", nil, &watchers); err != nil {
			return err
		}
		w := watchers[slices.IndexFunc(watchers, func(w watcher) bool { return w.WatcherID == offer.WatcherID })]
		switch {
		case w.PairedAt >= offer.OfferedAt:
			return nil
		case !w.Pairing:
			return errors.New("the code was not sent in time; run this again for a new one")
		case w.Problem != shown && w.Problem != "":
			fmt.Println("Telegram cannot be polled at the moment:", w.Problem)
		}
		if shown = w.Problem; (clock.Clock{}).Sleep(ctx, 250*time.Millisecond) != nil {
			return errors.New("nobody has paired yet; the code stays good for its ten minutes")
		}
	}
}
