package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

type payload struct {
	Type, Challenge string
	Event           *event
	// Authorizations name the installation that the event was sent to, and so the bot's own user.
	Authorizations []struct {
		User  string `json:"user_id"`
		IsBot bool   `json:"is_bot"`
	}

	// A button press has these.
	User, Channel struct{ ID string }
	Message       event
	Actions       []struct {
		Value string
		TS    string `json:"action_ts"`
	}
}

type event struct {
	Type, Subtype, Channel, User, Text, TS string

	ChannelType  string `json:"channel_type"`
	Thread       string `json:"thread_ts"`
	ThreadAuthor string `json:"parent_user_id"`
	Bot          string `json:"bot_id"`
	Files        []file
	Attachments  []attachment
	Edited       struct{ TS string }

	// A change to a message has these.
	Message  *event
	Previous *event `json:"previous_message"`
}

type file struct {
	Name, Mimetype string
	Size           int64
	URL            string `json:"url_private"`
}

func (*Provider) Verify(header http.Header, body []byte, secret string, now time.Time) error {
	timestamp := header.Get("X-Slack-Request-Timestamp")
	want := "v0=" + signature.Sign(secret, "v0:"+timestamp+":", body)
	if err := signature.Match(header.Get("X-Slack-Signature"), want); err != nil {
		return err
	}
	return signature.Fresh(timestamp, now)
}

func (*Provider) Parse(_ context.Context, _ string, body []byte) (provider.Inbound, error) {
	// Button presses come as a web form.
	if bytes.HasPrefix(body, []byte("payload=")) {
		form, _ := url.ParseQuery(string(body))
		body = []byte(form.Get("payload"))
	}

	var in payload
	if err := provider.Decode(body, &in); err != nil {
		return provider.Inbound{}, err
	}

	switch in.Type {
	case "url_verification":
		if in.Challenge == "" {
			return provider.Inbound{}, errors.New("missing_challenge")
		}
		return provider.Inbound{Challenge: in.Challenge}, nil
	case "event_callback":
		if in.Event == nil {
			return provider.Inbound{}, errors.New("missing_event")
		}
		return in.Event.inbound(in.botUser(), body), nil
	case "block_actions":
		return in.press(), nil
	case "":
		return provider.Inbound{}, errors.New("not_event_callback")
	}
	return provider.Inbound{Ignored: provider.NotAMessage}, nil
}

func (in payload) botUser() string {
	for _, authorization := range in.Authorizations {
		if authorization.IsBot {
			return authorization.User
		}
	}
	return ""
}

func (in payload) press() provider.Inbound {
	if len(in.Actions) == 0 {
		return provider.Inbound{Ignored: provider.NoText}
	}

	action := in.Actions[0]
	return provider.Single(provider.Message{
		ID:      action.TS,
		Source:  in.Channel.ID,
		Contact: in.User.ID,
		Thread:  in.Message.Thread,
		Ref:     in.Message.TS,
		Text:    action.Value,
		Press:   cmp.Or(action.TS, "press"),
	})
}

// edited returns the new version of a message, if a person changed its text. Slack also reports a
// change when it adds a link's preview, and when a thread grows.
func (e event) edited() (event, bool) {
	if e.Subtype != "message_changed" || e.Message == nil || e.Message.Edited.TS == "" {
		return event{}, false
	}

	edited := *e.Message
	edited.Type = e.Type
	edited.Channel = e.Channel
	edited.ChannelType = e.ChannelType
	return edited, e.Previous == nil || e.Previous.Text != edited.Text
}

func (e event) inbound(botUser string, raw []byte) provider.Inbound {
	if edited, isEdit := e.edited(); isEdit {
		e = edited
	}
	if e.Bot != "" || e.Subtype == "bot_message" {
		return provider.Inbound{Ignored: provider.OwnMessage}
	}

	isMessage := e.Type == "message" || e.Type == "app_mention"
	byPerson := slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, e.Subtype)
	if !isMessage || !byPerson {
		return provider.Inbound{Ignored: provider.NotAMessage}
	}

	message := provider.Message{
		Source:    e.Channel,
		Contact:   e.User,
		Ref:       e.TS,
		Thread:    e.Thread,
		RepliesTo: e.Thread,
		Files:     files(e.Files),
		Raw:       raw,
	}
	// A mention arrives twice, under two event ids, so its place in the channel identifies it.
	if e.TS != "" {
		message.ID = e.Channel + "/" + e.TS
	}

	message.WriteWithQuotes(unescape(e.Text))
	for _, a := range e.Attachments {
		a.addTo(&message)
	}
	if e.Edited.TS != "" && !message.Empty() {
		message.ID += "/" + e.Edited.TS
		message.NoteEdit(e.TS)
	}

	direct := e.ChannelType == "im" || strings.HasPrefix(e.Channel, "D")
	if !direct {
		message.Audience = e.audience(message.Text, botUser)
	}
	if !direct && e.Thread == "" {
		message.Opens = e.TS
	}
	return provider.Single(message)
}

// audience says whom a message in a channel is for. Only the sender's own words can name the bot.
func (e event) audience(ownWords, botUser string) provider.Audience {
	if botUser == "" {
		if e.Type == "app_mention" {
			return provider.ToBot
		}
		return provider.ToGroup
	}

	opening := strings.TrimSpace(ownWords)
	switch {
	case strings.Contains(ownWords, "<@"+botUser+">"), strings.Contains(ownWords, "<@"+botUser+"|"):
		return provider.ToBot
	case strings.HasPrefix(opening, "<@"), strings.HasPrefix(opening, "<!"):
		return provider.ToOthers
	case e.ThreadAuthor == botUser:
		return provider.ToBot
	}
	return provider.ToGroup
}

func unescape(text string) string {
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
}

func files(shared []file) []provider.File {
	var all []provider.File
	for _, f := range shared {
		all = append(all, provider.File{Name: f.Name, MIME: f.Mimetype, Size: f.Size, Ref: f.URL})
	}
	return all
}
