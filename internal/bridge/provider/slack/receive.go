package slack

import (
	"bytes"
	"cmp"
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

	ChannelType string `json:"channel_type"`
	Thread      string `json:"thread_ts"`
	Bot         string `json:"bot_id"`
	Files       []struct {
		Name, Mimetype string
		Size           int64
		URL            string `json:"url_private"`
	}
}

func (*Provider) Verify(header http.Header, body []byte, secret string, now time.Time) error {
	timestamp := header.Get("X-Slack-Request-Timestamp")
	want := "v0=" + signature.Sign(secret, "v0:"+timestamp+":", body)
	if err := signature.Match(header.Get("X-Slack-Signature"), want); err != nil {
		return err
	}
	return signature.Fresh(timestamp, now)
}

func (*Provider) Parse(body []byte) (provider.Inbound, error) {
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
		return in.Event.inbound(body), nil
	case "block_actions":
		return in.press(), nil
	case "":
		return provider.Inbound{}, errors.New("not_event_callback")
	}
	return provider.Inbound{Ignored: "not_a_message"}, nil
}

func (in payload) press() provider.Inbound {
	if len(in.Actions) == 0 {
		return provider.Inbound{Ignored: provider.NoText}
	}
	action := in.Actions[0]
	return provider.Single(provider.Message{
		ID: action.TS, Source: in.Channel.ID, Contact: in.User.ID, Thread: in.Message.Thread,
		Text: action.Value, Press: cmp.Or(action.TS, "press"),
	})
}

func (e event) inbound(raw []byte) provider.Inbound {
	switch {
	case e.Bot != "" || e.Subtype == "bot_message":
		return provider.Inbound{Ignored: provider.OwnMessage}
	case e.Type != "message" && e.Type != "app_mention",
		!slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, e.Subtype):
		return provider.Inbound{Ignored: "not_a_message"}
	}
	message := provider.Message{
		Source: e.Channel, Contact: e.User, Ref: e.TS, Thread: e.Thread, Quotes: e.Thread, Raw: raw,
		Text: strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(e.Text),
	}
	// A mention arrives twice, under two event ids, so its place in the channel identifies it.
	if e.TS != "" {
		message.ID = e.Channel + "/" + e.TS
	}
	if direct := e.ChannelType == "im" || strings.HasPrefix(e.Channel, "D"); !direct && e.Thread == "" {
		message.Opens = e.TS
	}
	for _, file := range e.Files {
		message.Files = append(message.Files, provider.File{Name: file.Name, MIME: file.Mimetype, Size: file.Size, Ref: file.URL})
	}
	return provider.Single(message)
}
