package bridge

import (
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/agentpush"
	"agentgram/internal/bridge/provider/generic"
	"agentgram/internal/bridge/provider/native"
	"agentgram/internal/bridge/provider/slack"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/provider/whatsapp"
)

// defaultProvider is the one that a tool means when its call names none.
const defaultProvider = agentpush.Name

// newProviders is the one place that lists them.
func newProviders(config Config, accounts provider.Accounts) provider.Set {
	return provider.NewSet(
		agentpush.New(accounts),
		telegram.New(config.TelegramAPI, accounts),
		whatsapp.New(config.WhatsAppAPI, accounts),
		slack.New(config.SlackAPI, accounts),
		generic.New(accounts),
		native.Provider{},
	)
}
