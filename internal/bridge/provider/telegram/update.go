package telegram

import (
	"cmp"
	"encoding/json"
	"slices"

	"agentgram/internal/bridge/provider"
)

type update struct {
	ID      provider.ID `json:"update_id"`
	Message *message    `json:"message"`
	Edited  *message    `json:"edited_message"`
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
	ID       provider.ID `json:"message_id"`
	From     peer        `json:"from"`
	Chat     peer        `json:"chat"`
	Thread   provider.ID `json:"message_thread_id"`
	InTopic  bool        `json:"is_topic_message"`
	Album    string      `json:"media_group_id"`
	EditedAt int64       `json:"edit_date"`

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

	Sticker  *sticker  `json:"sticker"`
	Location *location `json:"location"`

	raw json.RawMessage
}

// UnmarshalJSON also keeps the JSON, for the kinds of content that have no field here.
func (m *message) UnmarshalJSON(data []byte) error {
	type fields message
	m.raw = slices.Clone(data)
	// A message that is no object is left empty, like any field of an unexpected type.
	_ = provider.Decode(data, (*fields)(m))
	return nil
}

type sticker struct {
	file
	Emoji    string `json:"emoji"`
	Animated bool   `json:"is_animated"`
	Video    bool   `json:"is_video"`
}

type location struct {
	Latitude    float64 `json:"latitude"`
	Longitude   float64 `json:"longitude"`
	LiveSeconds int     `json:"live_period"`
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
	URL    string `json:"url"`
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
		envelope.RepliesToBot = m.RepliesTo.From.Bot
		envelope.RepliedText = m.RepliesTo.Text + m.RepliesTo.Caption
	}
	// An ordinary reply in a group has a thread id too.
	if m.InTopic {
		envelope.Thread = string(m.Thread)
	}
	return envelope
}
