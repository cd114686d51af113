package tools

import (
	"cmp"

	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/pair"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/slack"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/watcher"
	"agentgram/internal/clock"
)

// Pairing has the tools that offer a pairing code.
type Pairing struct {
	Providers provider.Set
	Agents    AgentSettings
	Launcher  launch.Launcher
	Watchers  *watcher.Watchers
}

func (p Pairing) register(r registry) {
	pairTelegram := func(c call, args PairArgs) (PairResult, error) { return p.offer(c, telegram.Name, args) }
	add(r, "telegram_bot_pair", changes, pairTelegram,
		"Make a one-time code. Whoever sends it to the bot is bound to a session, and nobody else is let in.")

	pairSlack := func(c call, args PairArgs) (PairResult, error) {
		args.Alias = botAlias(args.Alias)
		return p.offer(c, slack.Name, args)
	}
	add(r, "slack_app_pair", changes, pairSlack,
		"Like telegram_bot_pair, for the Slack app whose two tokens credential_set has stored under the alias.")
}

// PairArgs are the arguments of telegram_bot_pair and slack_app_pair.
type PairArgs struct {
	Alias       string `json:"alias,omitempty"`
	Adapter     string `json:"adapter,omitempty" jsonschema:"claude-code unless given"`
	Cwd         string `json:"cwd"`
	Permissions string `json:"permissions,omitempty" jsonschema:"ask (the default), deny or allow"`

	Attach bool `json:"attach,omitempty" jsonschema:"Pair with the conversation that is open in cwd; start none"`

	DeleteWebhook bool `json:"delete_webhook,omitempty" jsonschema:"Remove the bot's webhook, which rules out polling"`
}

// PairResult is its result.
type PairResult struct {
	WatcherID string `json:"watcherId"`
	Bot       string `json:"bot"`
	Code      string `json:"code"`
	Link      string `json:"link"`
	OfferedAt string `json:"offeredAt"`
	ExpiresAt string `json:"expiresAt"`
}

func (p Pairing) offer(c call, providerName string, args PairArgs) (PairResult, error) {
	agent := state.Agent{Adapter: cmp.Or(args.Adapter, adapter.ClaudeCode), Cwd: args.Cwd, Permissions: state.Ask}
	if err := p.Agents.apply(&agent, agentOptions{Permissions: args.Permissions}, nil); err != nil {
		return PairResult{}, err
	}
	if !args.Attach {
		if err := p.Launcher.Check(c, agent.Adapter); err != nil {
			return PairResult{}, err
		}
	}

	now := c.clock.Now()
	offer, err := pair.NewOffer(c, p.Providers, pair.Request{
		Provider: providerName,
		Alias:    args.Alias,
		Agent:    agent,
		Attach:   args.Attach,
		TakeOver: args.DeleteWebhook,
	}, now)
	if err != nil {
		return PairResult{}, err
	}

	listening, err := p.Watchers.Start(offer.Account, func(w *state.Watcher) error {
		w.Pairing = &offer.Pairing
		w.Mode = cmp.Or(w.Mode, state.Route)
		w.IntervalMs = cmp.Or(w.IntervalMs, defaultPollMs)
		return nil
	})
	return PairResult{
		WatcherID: listening.ID,
		Bot:       offer.Bot,
		Code:      offer.Pairing.Code,
		Link:      offer.Link,
		OfferedAt: clock.Format(now.UnixMilli()),
		ExpiresAt: clock.Format(offer.Pairing.ExpiresTs),
	}, err
}
