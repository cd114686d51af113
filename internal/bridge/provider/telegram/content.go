package telegram

import (
	"cmp"
	"slices"
	"strings"

	"agentgram/internal/bridge/provider"
)

// content keeps the sender's own words apart from those that they forwarded or quoted.
func (m message) content() provider.Message {
	content := m.envelope()
	content.Files = m.files()

	switch from := m.Forwarded; {
	case from != nil:
		author := cmp.Or(from.User.Name, from.HiddenUser, from.Group.Title, from.Channel.Title)
		content.Quote(provider.Quotation{Forwarded: true, Author: author, Text: m.words().all()})
	case m.ViaBot != nil:
		content.Quote(provider.Quotation{Forwarded: true, Author: m.ViaBot.Name, Text: m.words().all()})
	default:
		m.quoteAnswered(&content)
		m.writeText(&content)
	}

	m.describe(&content)
	return content
}

// quoteAnswered adds what the message replies to. The bot's messages and those that the sender wrote
// to it are nothing new, unless the sender picked some of their words.
func (m message) quoteAnswered(content *provider.Message) {
	other := m.RepliesTo
	if other == nil {
		other = &message{}
	}

	seen := other.Forwarded == nil && (other.From.Bot || (other.From.ID == m.From.ID && !m.inGroup()))
	quotation := provider.Quotation{Text: m.Quote.Text}
	if other.Forwarded == nil {
		quotation.Author = other.From.Name
	}

	var files []provider.File
	if !seen {
		quotation.Text = cmp.Or(quotation.Text, other.words().all())
		files = other.files()
	}
	if !provider.Blank(quotation.Text) || len(files) > 0 {
		content.Quote(quotation)
		content.Files = append(content.Files, files...)
	}
}

// writeText adds the message's text, with each block quote in it as a quotation.
func (m message) writeText(content *provider.Message) {
	words := m.words()
	written := 0
	for _, e := range m.entities() {
		start, end := words.bounds(e)
		if !strings.HasSuffix(e.Type, "blockquote") || start < written || start == end {
			continue
		}
		content.Write(words.between(written, start))
		content.Quote(provider.Quotation{Text: words.between(start, end)})
		written = end
	}
	content.Write(words.between(written, len(words.units)))
}

// describe adds whatever is neither text nor a file.
func (m message) describe(content *provider.Message) {
	if m.Sticker != nil {
		content.Note("A sticker: %q", m.Sticker.Emoji)
	}
	if at := m.Location; at != nil {
		content.Note("A location: latitude %v, longitude %v", at.Latitude, at.Longitude)
		if at.LiveSeconds > 0 {
			content.Note("It is a live location, whose updates are not passed on")
		}
	}
	if m.Text == "" && len(m.files()) == 0 {
		content.QuoteUnknown(m.raw, isKnownField)
	}
}

// isKnownField reports whether a field is read elsewhere, or tells of the chat and not of what someone sent.
func isKnownField(name string) bool {
	read := []string{
		"from", "chat", "sender_chat", "via_bot", "reply_to_message", "external_reply", "quote", "entities",
		"caption_entities", "link_preview_options", "reply_markup", "sticker", "location", "direct_messages_topic",
	}
	events := []string{
		"forward_", "new_chat_", "left_chat_", "pinned_", "forum_", "general_forum_", "video_chat_", "chat_",
		"message_auto_delete_", "write_access_", "boost_", "proximity_",
	}
	isEvent := slices.ContainsFunc(events, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return isEvent || slices.Contains(read, name)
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
	if s := m.Sticker; s != nil && !s.Animated && !s.Video {
		add(s.file, "sticker.webp", "image/webp")
	}
	add(m.Document, "document", "")
	add(m.Video, "video.mp4", "video/mp4")
	add(m.VideoNote, "video.mp4", "video/mp4")
	add(m.Audio, "audio.mp3", "audio/mpeg")
	add(m.Voice, "voice.ogg", "audio/ogg")
	return files
}
