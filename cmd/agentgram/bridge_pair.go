package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/provider/slack"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/tools"
)

type bridgePairCommand struct {
	App           string `arg:"" enum:"telegram,slack" help:"The chat app: telegram or slack."`
	Token         string `env:"-" placeholder:"TOKEN" help:"The bot's token, or - to read it. For Telegram it can be in $TELEGRAM_BOT_TOKEN. It is asked for if none is stored."`
	AppToken      string `env:"-" placeholder:"TOKEN" help:"Slack's app-level token, or - to read it."`
	Alias         string `default:"default" help:"The name to keep the bot under."`
	Agent         string `placeholder:"NAME" help:"The agent to start. The default is the first --adapter, or else claude-code."`
	Permissions   string `default:"ask" enum:"ask,deny,allow" help:"When the agent wants to use a tool: ask in the chat, deny or allow."`
	Attach        bool   `excludes:"agent" help:"Pair with the Claude Code that is open in this folder, instead of starting an agent."`
	DeleteWebhook bool   `help:"Remove the Telegram bot's webhook, which rules out polling."`
	daemonFlags
}

// pairingInterval is how often the command asks the bridge whether the code has come.
const pairingInterval = 250 * time.Millisecond

func (c bridgePairCommand) check(ctx context.Context) error {
	isSlack := c.App == slack.Name
	if c.AppToken != "" && !isSlack {
		return errors.New("--app-token is for slack: give a Telegram bot's token with --token")
	}
	if c.DeleteWebhook && isSlack {
		return errors.New("--delete-webhook is for telegram: leave it out")
	}

	var tokenErr error
	if !isSlack {
		tokenErr = tools.BotTokenArgs{Token: c.app().token}.Check()
	}
	return errors.Join(
		about("--token", tokenErr),
		about("--alias", tools.BotTokenArgs{Alias: c.Alias}.Check()),
		c.daemonFlags.check(ctx),
	)
}

// checkAgent is for a bridge that this command starts. One that runs already has adapters of its own.
func (c bridgePairCommand) checkAgent() error {
	adapters, err := parseAdapters(c.Adapter)
	if err != nil {
		return err
	}
	return follows("--agent", c.Agent, adapters.Find)
}

// Run pairs through the running bridge. If there is none, it becomes the bridge and stays.
func (c bridgePairCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	_, err := remote.Read(paths.RuntimeFile)
	if !errors.Is(err, remote.ErrNotRunning) {
		return c.pair(ctx, paths)
	}

	if err := c.checkAgent(); err != nil {
		return usageError{err}
	}
	b, err := c.start(paths)
	if err != nil {
		return err
	}
	if err := c.pair(ctx, paths); err != nil {
		return errors.Join(err, b.Close())
	}

	fmt.Println("Leave this running. Next time, `agentgram bridge` is enough.")
	return b.Wait(ctx)
}

func (c bridgePairCommand) pair(ctx context.Context, paths *bridgeCommand) error {
	app := c.app()
	if err := c.storeTokens(ctx, paths, app); err != nil {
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
	if err := paths.call(ctx, app.pairTool, args, &offer); err != nil {
		return err
	}
	fmt.Printf(app.invitation, offer.Link, offer.Bot, offer.Code)

	if err := awaitPairing(ctx, paths, offer); err != nil {
		return err
	}
	fmt.Println("Paired. The bot ignores everyone else.")
	return nil
}

// pairingApp is what differs between the apps that can pair.
type pairingApp struct {
	pairTool string
	// invitation is a format for the link, the bot's name and the code.
	invitation string
	// token is the one that was given, if any.
	token string
	store func(ctx context.Context, paths *bridgeCommand, token string) error
}

func (c bridgePairCommand) app() pairingApp {
	if c.App == slack.Name {
		return pairingApp{
			pairTool:   "slack_app_pair",
			invitation: "\nOpen %s\nand send @%s this code in a direct message, within ten minutes: %s\n\n",
			token:      c.Token,
			store:      c.storeSlackTokens,
		}
	}
	return pairingApp{
		pairTool:   "telegram_bot_pair",
		invitation: "\nOpen %s and press Start,\nor send @%s this code within ten minutes: %s\n\n",
		token:      cmp.Or(c.Token, os.Getenv("TELEGRAM_BOT_TOKEN")),
		store:      c.storeTelegramToken,
	}
}

// storeTokens asks for tokens only if none was given and no stored one works.
func (c bridgePairCommand) storeTokens(ctx context.Context, paths *bridgeCommand, app pairingApp) error {
	if app.token == "" && c.AppToken == "" {
		var stored tools.CheckResult
		err := paths.call(ctx, "credential_check", tools.CheckArgs{Provider: c.App, Alias: c.Alias}, &stored)
		if err == nil {
			fmt.Printf("Using the stored token of %s. For another bot, pass --token -\n", stored.Account)
			return nil
		}
	}
	return app.store(ctx, paths, app.token)
}

func (c bridgePairCommand) storeTelegramToken(ctx context.Context, paths *bridgeCommand, given string) error {
	token, err := givenOrRead(ctx, given, "Paste the token that @BotFather gave you for /newbot (it stays hidden): ")
	if err != nil {
		return err
	}
	return paths.call(ctx, "telegram_bot_token_set", tools.BotTokenArgs{Alias: c.Alias, Token: token}, nil)
}

func (c bridgePairCommand) storeSlackTokens(ctx context.Context, paths *bridgeCommand, given string) error {
	if given == "" {
		fmt.Printf("If you have no Slack app yet, this link creates one with all its settings:\n\n%s\n\n",
			slack.NewAppLink())
	}

	const botPrompt = "Under Install App, install it, and paste its Bot User OAuth Token (it stays hidden): "
	token, err := givenOrRead(ctx, given, botPrompt)
	if err != nil {
		return err
	}
	const appPrompt = "Under Basic Information, make an app-level token with connections:write, and paste it: "
	appToken, err := givenOrRead(ctx, c.AppToken, appPrompt)
	if err != nil {
		return err
	}
	return paths.call(ctx, "credential_set", tools.CredentialArgs{Name: c.Alias, Token: token, AppToken: appToken}, nil)
}

func givenOrRead(ctx context.Context, given, prompt string) (string, error) {
	if given != "" && given != "-" {
		return given, nil
	}
	return readSecret(ctx, prompt)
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
			fmt.Println("No message can arrive at the moment:", watcher.LastError)
		}
		shownError = watcher.LastError

		select {
		case <-time.After(pairingInterval):
		case <-ctx.Done():
			return errors.New("nobody has paired yet; the code stays good for its ten minutes")
		}
	}
}
