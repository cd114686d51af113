package telegram

import (
	"cmp"
	"strings"
	"unicode/utf16"

	"agentgram/internal/bridge/provider"
)

type update struct {
	ID      provider.ID `json:"update_id"`
	Message *message    `json:"message"`
	Press   *press      `json:"callback_query"`
}

type press struct {
	ID      string  `json:"id"`
	From    peer    `json:"from"`
	Message message `json:"message"`
	Data    string  `json:"data"`
}

// peer is a person, a bot or a chat.
type peer struct {
	ID    provider.ID `json:"id"`
	Bot   bool        `json:"is_bot"`
	Type  string      `json:"type"`
	Name  string      `json:"first_name"`
	Title string      `json:"title"`
}

type message struct {
	ID      provider.ID `json:"message_id"`
	From    peer        `json:"from"`
	Chat    peer        `json:"chat"`
	Thread  provider.ID `json:"message_thread_id"`
	InTopic bool        `json:"is_topic_message"`
	Album   string      `json:"media_group_id"`

	Forwarded *origin  `json:"forward_origin"`
	ViaBot    *peer    `json:"via_bot"`
	RepliesTo *message `json:"reply_to_message"`
	// Quote is the part of the answered message that the sender picked. That message can be in another chat.
	Quote struct {
		Text string `json:"text"`
	} `json:"quote"`

	Text            string   `json:"text"`
	Entities        []entity `json:"entities"`
	Caption         string   `json:"caption"`
	CaptionEntities []entity `json:"caption_entities"`

	Photo     []file `json:"photo"`
	Document  file   `json:"document"`
	Video     file   `json:"video"`
	VideoNote file   `json:"video_note"`
	Audio     file   `json:"audio"`
	Voice     file   `json:"voice"`
}

// origin is where a forwarded message was first written. At most one field is set.
type origin struct {
	User       peer   `json:"sender_user"`
	HiddenUser string `json:"sender_user_name"`
	Group      peer   `json:"sender_chat"`
	Channel    peer   `json:"chat"`
}

// entity marks a stretch of text, counted in UTF-16 code units.
type entity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
	User   peer   `json:"user"`
}

type file struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name"`
	MIME string `json:"mime_type"`
	Size int64  `json:"file_size"`
}

func (m message) inGroup() bool { return m.Chat.Type != "" && m.Chat.Type != "private" }

func (m message) text() string { return cmp.Or(m.Text, m.Caption) }

func (m message) entities() []entity {
	if m.Text == "" {
		return m.CaptionEntities
	}
	return m.Entities
}

// envelope says where the message was written, and holds none of its content.
func (m message) envelope() provider.Message {
	envelope := provider.Message{
		Source:  Name,
		Contact: string(m.Chat.ID),
		Sender:  string(m.From.ID),
		Ref:     string(m.ID),
		Batch:   m.Album,
	}
	if m.RepliesTo != nil {
		envelope.RepliesTo = string(m.RepliesTo.ID)
	}
	// An ordinary reply in a group has a thread id too.
	if m.InTopic {
		envelope.Thread = string(m.Thread)
	}
	return envelope
}

// content keeps the sender's own words apart from those that they forwarded or quoted.
func (m message) content() provider.Message {
	content := m.envelope()
	content.Files = m.files()

	if from := m.Forwarded; from != nil {
		author := cmp.Or(from.User.Name, from.HiddenUser, from.Group.Title, from.Channel.Title)
		content.Quote(provider.Quotation{Forwarded: true, Author: author, Text: m.text()})
		return content
	}
	if m.ViaBot != nil {
		content.Quote(provider.Quotation{Forwarded: true, Author: m.ViaBot.Name, Text: m.text()})
		return content
	}

	if answered := m.answered(); !provider.Blank(answered.Text) {
		content.Quote(answered)
	}
	m.writeText(&content)
	return content
}

// answered returns someone else's words to which the message replies. A reply to a bot or to
// oneself quotes nothing new, unless that message was itself forwarded.
func (m message) answered() provider.Quotation {
	other := m.RepliesTo
	switch {
	case other == nil:
		return provider.Quotation{Text: m.Quote.Text}
	case other.Forwarded != nil:
		return provider.Quotation{Text: cmp.Or(m.Quote.Text, other.text())}
	case other.From.Bot, other.From.ID == m.From.ID:
		return provider.Quotation{}
	}
	return provider.Quotation{Author: other.From.Name, Text: cmp.Or(m.Quote.Text, other.text())}
}

// writeText adds the message's text, with each block quote in it as a quotation.
func (m message) writeText(content *provider.Message) {
	units := utf16.Encode([]rune(m.text()))
	written := 0
	for _, e := range m.entities() {
		if !strings.HasSuffix(e.Type, "blockquote") || e.Offset < written || e.Offset >= len(units) {
			continue
		}
		end := e.Offset + min(max(e.Length, 0), len(units)-e.Offset)
		content.Write(string(utf16.Decode(units[written:e.Offset])))
		content.Quote(provider.Quotation{Text: string(utf16.Decode(units[e.Offset:end]))})
		written = end
	}
	content.Write(string(utf16.Decode(units[written:])))
}

func (m message) files() []provider.File {
	var files []provider.File
	add := func(f file, name, mime string) {
		if f.ID != "" {
			files = append(files, provider.File{
				Ref:  f.ID,
				Name: cmp.Or(f.Name, name),
				MIME: cmp.Or(f.MIME, mime),
				Size: f.Size,
			})
		}
	}

	// A photo comes in several sizes, the largest last.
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
