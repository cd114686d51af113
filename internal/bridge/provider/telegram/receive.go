package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

const (
	longPollSeconds = 30
	// Telegram drops updates after a day, and after a quiet week numbers them from a random
	// value, which an old offset could discard.
	offsetLifetime = 48 * time.Hour
)

type update struct {
	ID      provider.ID `json:"update_id"`
	Message *message    `json:"message"`
	Press   *struct {
		ID      string  `json:"id"`
		From    user    `json:"from"`
		Message message `json:"message"`
		Data    string  `json:"data"`
	} `json:"callback_query"`
}

type user struct {
	ID  provider.ID `json:"id"`
	Bot bool        `json:"is_bot"`
}

type message struct {
	ID      provider.ID `json:"message_id"`
	From    user        `json:"from"`
	Chat    user        `json:"chat"`
	Thread  provider.ID `json:"message_thread_id"`
	InTopic bool        `json:"is_topic_message"`
	Quoted  struct {
		ID provider.ID `json:"message_id"`
	} `json:"reply_to_message"`
	Album     string `json:"media_group_id"`
	Text      string `json:"text"`
	Caption   string `json:"caption"`
	Photo     []file `json:"photo"`
	Document  file   `json:"document"`
	Video     file   `json:"video"`
	VideoNote file   `json:"video_note"`
	Audio     file   `json:"audio"`
	Voice     file   `json:"voice"`
}

type file struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name"`
	MIME string `json:"mime_type"`
	Size int64  `json:"file_size"`
}

func (*Provider) Verify(header http.Header, _ []byte, secret string, _ time.Time) error {
	return signature.Match(header.Get("X-Telegram-Bot-Api-Secret-Token"), secret)
}

func (*Provider) Parse(body []byte) (provider.Inbound, error) {
	var u update
	if err := provider.Decode(body, &u); err != nil {
		return provider.Inbound{}, err
	}
	var m provider.Message
	switch {
	case u.Press != nil:
		m = u.Press.Message.envelope()
		m.Sender, m.Text, m.Press = string(u.Press.From.ID), u.Press.Data, u.Press.ID
	case u.Message == nil:
		return provider.Inbound{Ignored: "not_a_message"}, nil
	case u.Message.From.Bot:
		return provider.Inbound{Ignored: provider.OwnMessage}, nil
	default:
		m = u.Message.envelope()
		m.Text, m.Files = cmp.Or(u.Message.Text, u.Message.Caption), u.Message.files()
	}
	if m.Contact == "" && m.Press != "" {
		return provider.Inbound{Ignored: "not_a_message"}, nil
	}
	m.ID, m.Raw = string(u.ID), body
	return provider.Single(m), nil
}

func (m message) envelope() provider.Message {
	envelope := provider.Message{
		Source: Name, Contact: string(m.Chat.ID), Sender: string(m.From.ID),
		Ref: string(m.ID), Quotes: string(m.Quoted.ID), Batch: m.Album,
	}
	// An ordinary reply in a group has a thread id too.
	if m.InTopic {
		envelope.Thread = string(m.Thread)
	}
	return envelope
}

func (m message) files() []provider.File {
	var files []provider.File
	add := func(f file, name, mime string) {
		if f.ID != "" {
			files = append(files, provider.File{Ref: f.ID, Name: cmp.Or(f.Name, name), MIME: cmp.Or(f.MIME, mime), Size: f.Size})
		}
	}
	if sizes := len(m.Photo); sizes > 0 {
		add(m.Photo[sizes-1], "photo.jpg", "image/jpeg")
	}
	add(m.Document, "document", "")
	add(m.Video, "video.mp4", "video/mp4")
	add(m.VideoNote, "video.mp4", "video/mp4")
	add(m.Audio, "audio.mp3", "audio/mpeg")
	add(m.Voice, "voice.ogg", "audio/ogg")
	return files
}

// Listen long-polls. Asking with a higher offset is what confirms an update, so that happens
// only after the update is stored.
func (p *Provider) Listen(ctx context.Context, feed provider.Feed) error {
	token, err := p.token(feed.Alias)
	if err != nil {
		return err
	}
	if _, taken := p.polling.LoadOrStore(token, true); taken {
		return errors.New("another watcher of this bridge already polls this bot; stop one of them")
	}
	defer p.polling.Delete(token)

	// The first request returns at once, so that the watcher shows as healthy without a wait.
	for wait := 0; ; wait = longPollSeconds {
		started := feed.Clock.Now()
		received, err := p.poll(ctx, feed, wait)
		if err == nil && received == 0 && wait > 0 {
			err = feed.Clock.Sleep(ctx, time.Second-feed.Clock.Since(started))
		}
		if err != nil {
			return err
		}
	}
}

func (p *Provider) poll(ctx context.Context, feed provider.Feed, wait int) (int, error) {
	request := struct {
		Offset  json.Number `json:"offset,omitempty"`
		Timeout int         `json:"timeout"`
		Updates []string    `json:"allowed_updates"`
	}{Timeout: wait, Updates: wantedUpdates()}
	if position, age := feed.Cursor(); age < offsetLifetime {
		request.Offset = json.Number(position)
	}
	var updates []json.RawMessage
	if err := p.call(ctx, feed.Alias, "getUpdates", provider.JSON(request), &updates); err != nil {
		return 0, err
	}
	var messages []provider.Message
	var next string
	for _, raw := range updates {
		var numbered struct {
			ID int64 `json:"update_id"`
		}
		if json.Unmarshal(raw, &numbered) == nil {
			next = strconv.FormatInt(numbered.ID+1, 10)
		}
		if inbound, err := p.Parse(raw); err == nil {
			messages = append(messages, inbound.Messages...)
		}
	}
	return len(updates), feed.Deliver(messages, next)
}
