package telegram

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

// mention matches "@name" and "/command@name", but not a mail address.
var mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\w@/])(?:/\w+)?@(\w+)`) })

func (*Provider) Verify(header http.Header, _ []byte, secret string, _ time.Time) error {
	return signature.Match(header.Get("X-Telegram-Bot-Api-Secret-Token"), secret)
}

func (p *Provider) Parse(ctx context.Context, alias string, body []byte) (provider.Inbound, error) {
	var u update
	if err := provider.Decode(body, &u); err != nil {
		return provider.Inbound{}, err
	}

	// Telegram also reports an edit when a live location moves.
	isEdit := u.Edited != nil && u.Edited.EditedAt != 0 && u.Edited.Location == nil
	if isEdit {
		u.Message = u.Edited
	}

	var m provider.Message
	switch {
	case u.Press != nil && u.Press.Message.Chat.ID != "":
		m = u.Press.Message.envelope()
		m.Sender = string(u.Press.From.ID)
		m.Text = u.Press.Data
		m.Press = u.Press.ID
	case u.Message == nil:
		return provider.Inbound{Ignored: provider.NotAMessage}, nil
	case u.Message.From.Bot:
		return provider.Inbound{Ignored: provider.OwnMessage}, nil
	default:
		m = u.Message.content()
	}

	if m.Press == "" && u.Message != nil && u.Message.inGroup() {
		bot, err := p.identity(ctx, alias)
		// Without a token that works, the bot has no name for anyone to mention.
		if err != nil && !provider.IsFinal(err) {
			return provider.Inbound{}, fmt.Errorf("%w: %w", provider.ErrUnavailable, err)
		}
		m.Audience = audience(*u.Message, m.Text, bot)
	}

	if isEdit && !m.Empty() {
		m.NoteEdit(m.Ref)
	}

	m.ID = string(u.ID)
	m.Raw = body
	return provider.Single(m), nil
}

// audience says whom a message in a group is for. Only the sender's own words can name the bot.
func audience(m message, ownWords string, bot identity) provider.Audience {
	for _, match := range mention().FindAllStringSubmatch(ownWords, -1) {
		if strings.EqualFold(match[1], bot.Username) {
			return provider.ToBot
		}
	}

	firstWord, _, _ := strings.Cut(strings.TrimSpace(ownWords), " ")
	if mention().MatchString(firstWord) {
		return provider.ToOthers
	}
	// Someone without a username is mentioned by a link on their name.
	for _, e := range m.entities() {
		if e.Type == "text_mention" && e.Offset == 0 && e.User.ID != bot.ID {
			return provider.ToOthers
		}
	}

	if m.RepliesTo != nil && bot.ID != "" && m.RepliesTo.From.ID == bot.ID {
		return provider.ToBot
	}
	return provider.ToGroup
}
