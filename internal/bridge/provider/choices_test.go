package provider_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/slack"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/provider/whatsapp"
)

// oneAccount gives the same credential for every name.
type oneAccount struct {
	provider.Accounts
	credential provider.Credential
}

func (a oneAccount) Credential(string) (provider.Credential, bool) { return a.credential, true }

// app is a provider, a chat in it, and what that chat shows.
type app struct {
	provider.Provider
	to   provider.Address
	chat interface {
		Sent() []stand.Sent
		Delete(stand.Sent)
		Fail(string, ...http.HandlerFunc)
	}
}

func apps(t *testing.T) map[string]app {
	tg := stand.NewTelegram(t)
	sl := stand.NewSlack(t)
	wa := stand.NewWhatsApp(t)
	account := func(token string) oneAccount {
		return oneAccount{credential: provider.Credential{Token: token, PhoneNumberID: stand.PhoneNumberID}}
	}
	return map[string]app{
		"telegram": {telegram.New(tg.URL, account(stand.BotToken)), provider.Address{Contact: "42"}, tg},
		"slack":    {slack.New(sl.URL, account(stand.SlackBotToken)), provider.Address{Contact: "U1"}, sl},
		"whatsapp": {whatsapp.New(wa.URL, account(stand.WhatsAppToken)), provider.Address{Contact: "1555"}, wa},
	}
}

// send returns the messages that appeared.
func (a app) send(t *testing.T, message provider.Outgoing) []stand.Sent {
	before := len(a.chat.Sent())
	steps, err := a.Prepare(a.to, message)
	require.NoError(t, err)
	for _, step := range steps {
		_, err := step(t.Context())
		require.NoError(t, err)
	}
	return a.chat.Sent()[before:]
}

func TestEveryChoiceCanBeReadAndPressed(t *testing.T) {
	labels := map[string]func(int) string{
		"short":        func(i int) string { return fmt.Sprint("Choice ", i) },
		"a row's":      func(i int) string { return fmt.Sprintf("%023d", i) },
		"long":         func(i int) string { return fmt.Sprint(strings.Repeat("🙂 the same start ", 6), i) },
		"all the same": func(int) string { return "Yes" },
	}
	for name, app := range apps(t) {
		for kind, label := range labels {
			for _, count := range []int{1, 3, 4, 11, 130} {
				var buttons []provider.Button
				var commands []string
				for i := range count {
					commands = append(commands, fmt.Sprintf("/pick %058d", i))
					buttons = append(buttons, provider.Button{Label: label(i), Command: commands[i]})
				}

				var shown string
				var pressable []string
				for _, sent := range app.send(t, provider.Outgoing{Text: "Which?", Buttons: buttons}) {
					shown += sent.Text + strings.Join(slices.Collect(maps.Keys(sent.Buttons)), "\n")
					pressable = slices.AppendSeq(pressable, maps.Values(sent.Buttons))
				}
				require.ElementsMatch(t, commands, pressable, "%s, %d %s labels", name, count, kind)
				for _, button := range buttons {
					require.Contains(t, shown, button.Label, "%s, %d %s labels", name, count, kind)
				}
			}
		}
	}
}

func TestButtonsComeAfterTheFileThatTheyDecideOn(t *testing.T) {
	for name, app := range apps(t) {
		sent := app.send(t, provider.Outgoing{
			Text:        "Write this?",
			Buttons:     []provider.Button{{Label: "Allow", Command: "/allow 1"}},
			Attachments: []provider.Attachment{{Type: provider.Document, Name: "a.diff", Data: []byte("+a")}},
		})

		require.Len(t, sent, 2, name)
		require.Equal(t, "a.diff", sent[0].Name, name)
		require.Equal(t, "/allow 1", sent[1].Command("Allow"), name)
	}
}

func TestAnEditReplacesTextAndButtons(t *testing.T) {
	all := apps(t)
	require.NotImplements(t, (*provider.Editor)(nil), all["whatsapp"].Provider)

	for _, name := range []string{"telegram", "slack"} {
		app := all[name]
		long := strings.Repeat("a line of the request\n", 250)
		buttons := []provider.Button{{Label: "Allow", Command: "/allow 1"}}
		parts := app.send(t, provider.Outgoing{Text: long, Buttons: buttons})
		asked := parts[len(parts)-1]
		edit := func() error {
			answered := provider.Outgoing{Text: long + "Allowed."}
			step, err := app.Provider.(provider.Editor).Edit(app.to, asked.ID, answered)
			require.NoError(t, err)
			_, err = step(t.Context())
			return err
		}

		require.NoError(t, edit(), name)
		require.NoError(t, edit(), "an edit that changes nothing, on %s", name)
		now := app.chat.Sent()
		require.Len(t, now, len(parts), name)
		require.Equal(t, asked.Text+"\nAllowed.", now[len(now)-1].Text, name)
		require.Empty(t, now[len(now)-1].Buttons, name)

		app.chat.Delete(asked)
		require.True(t, provider.IsFinal(edit()), name)
	}
}
