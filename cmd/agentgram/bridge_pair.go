package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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

// pairingInterval is how often the command asks the bridge whether the code has come.
const pairingInterval = 250 * time.Millisecond

// Run pairs through the running bridge. If there is none, it becomes the bridge and stays.
func (c bridgePairCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	_, err := remote.Read(paths.RuntimeFile)
	if !errors.Is(err, remote.ErrNotRunning) {
		return c.pair(ctx, paths)
	}

	b, err := c.start(paths)
	if err != nil {
		return err
	}
	if err := c.pair(ctx, paths); err != nil {
		return errors.Join(err, b.Close())
	}

	fmt.Println("Leave this running. Next time, `agentgram bridge` is enough.")
	<-ctx.Done()
	return b.Close()
}

func (c bridgePairCommand) pair(ctx context.Context, paths *bridgeCommand) error {
	if err := c.storeToken(ctx, paths); err != nil {
		return err
	}
	cwd, err := workingDir()
	if err != nil {
		return err
	}

	args := tools.PairArgs{
		Alias:         c.Alias,
		Adapter:       c.Agent,
		Cwd:           cwd,
		Permissions:   c.Permissions,
		Attach:        c.Attach,
		DeleteWebhook: c.DeleteWebhook,
	}
	if args.Adapter == "" && len(c.Adapter) > 0 {
		args.Adapter, _, _ = strings.Cut(c.Adapter[0], "=")
	}

	var offer tools.PairResult
	if err := paths.call(ctx, "telegram_bot_pair", args, &offer); err != nil {
		return err
	}
	fmt.Printf("\nOpen %s and press Start,\n", offer.Link)
	fmt.Printf("or send @%s this code within ten minutes: %s\n\n", offer.Bot, offer.Code)

	if err := awaitPairing(ctx, paths, offer); err != nil {
		return err
	}
	fmt.Println("Paired. The bot ignores everyone else.")
	return nil
}

// storeToken asks for a token only if none was given and no stored one works.
func (c bridgePairCommand) storeToken(ctx context.Context, paths *bridgeCommand) error {
	if c.Token == "" {
		var stored tools.BotStatus
		err := paths.call(ctx, "telegram_bot_token_status", tools.BotStatusArgs{Alias: c.Alias, Check: true}, &stored)
		if err == nil {
			fmt.Printf("Using the stored token of @%s. For another bot, pass --token -\n", stored.Bot)
			return nil
		}
	}

	token := c.Token
	if token == "" || token == "-" {
		var err error
		token, err = readSecret(ctx, "Paste the token that @BotFather gave you for /newbot (it stays hidden): ")
		if err != nil {
			return err
		}
	}
	return paths.call(ctx, "telegram_bot_token_set", tools.BotTokenArgs{Alias: c.Alias, Token: token}, nil)
}

func awaitPairing(ctx context.Context, paths *bridgeCommand, offer tools.PairResult) error {
	var shownError string
	for {
		var watchers []tools.WatcherView
		if err := paths.call(ctx, "inbound_watcher_list", nil, &watchers); err != nil {
			return err
		}
		at := slices.IndexFunc(watchers, func(w tools.WatcherView) bool { return w.ID == offer.WatcherID })
		if at < 0 {
			return errors.New("the bridge no longer has this pairing; run this again for a new code")
		}

		watcher := watchers[at]
		switch {
		case watcher.PairedAt >= offer.OfferedAt:
			return nil
		case !watcher.Pairing:
			return errors.New("the code was not sent in time; run this again for a new one")
		case watcher.LastError != "" && watcher.LastError != shownError:
			fmt.Println("Telegram cannot be polled at the moment:", watcher.LastError)
		}
		shownError = watcher.LastError

		select {
		case <-time.After(pairingInterval):
		case <-ctx.Done():
			return errors.New("nobody has paired yet; the code stays good for its ten minutes")
		}
	}
}
