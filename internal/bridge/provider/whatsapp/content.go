package whatsapp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"agentgram/internal/bridge/provider"
)

type incoming struct {
	ID, From, Type string
	User           string `json:"from_user_id"`
	Group          string `json:"group_id"`
	Context        struct {
		From           string `json:"from"`
		ID             string
		Forwarded      bool
		OftenForwarded bool `json:"frequently_forwarded"`
	}

	Text                                   struct{ Body string }
	Button                                 struct{ Text string }
	Image, Video, Audio, Document, Sticker media
	Interactive                            struct {
		Button reply `json:"button_reply"`
		Row    reply `json:"list_reply"`
	}
	Reaction struct {
		Emoji string
		To    string `json:"message_id"`
	}
	Edit struct {
		Of      string `json:"original_message_id"`
		Message *incoming
	}
	Unsupported struct{ Type string }
}

func parseMessage(raw json.RawMessage) provider.Message {
	var in incoming
	if err := provider.Decode(raw, &in); err != nil {
		return provider.Message{}
	}

	contact := cmp.Or(in.From, in.User)
	message := provider.Message{
		ID:           in.ID,
		Ref:          in.ID,
		Source:       contact,
		Contact:      contact,
		RepliesTo:    cmp.Or(in.Context.ID, in.Reaction.To),
		RepliesToBot: in.Group == "" && in.Context.From != "" && in.Context.From != contact,
		Raw:          raw,
	}
	if in.Group != "" {
		message.Audience = provider.ToGroup
	}

	command := cmp.Or(in.Interactive.Button.ID, in.Interactive.Row.ID)
	switch {
	case command != "":
		message.Text = command
		message.Press = in.ID
	case in.Edit.Message != nil:
		in.Edit.Message.addContent(&message)
		message.NoteEdit(in.Edit.Of)
	case in.Reaction.Emoji != "":
		message.Note("A reaction to a message: %q", in.Reaction.Emoji)
	case in.Type == "unsupported", in.Type == "unknown":
		message.Withheld = cmp.Or(in.Unsupported.Type, "unknown")
		message.Note("WhatsApp did not pass on this message, whose kind is %q", message.Withheld)
	default:
		in.addContent(&message)
	}

	if message.Empty() {
		message.QuoteUnknown(raw, isKnownField)
	}
	return message
}

func (in incoming) addContent(message *provider.Message) {
	attached := cmp.Or(in.Image, in.Video, in.Audio, in.Document, in.Sticker)
	if attached.ID != "" {
		mime, _, _ := strings.Cut(attached.MIME, ";")
		name := cmp.Or(attached.Name, strings.Replace(mime, "/", ".", 1))
		message.Files = []provider.File{{Ref: attached.ID, MIME: mime, Name: name}}
	}
	if in.Sticker.ID != "" {
		message.Note("A sticker")
	}

	text := cmp.Or(attached.Caption, in.Text.Body, in.Button.Text)
	if in.Context.Forwarded || in.Context.OftenForwarded {
		message.Quote(provider.Quotation{Forwarded: true, Text: text})
	} else {
		message.WriteWithQuotes(text)
	}
}

// isKnownField reports whether a field is read elsewhere, or tells of the chat and not of what someone sent.
func isKnownField(name string) bool {
	return slices.Contains([]string{"context", "text", "reaction", "identity", "system", "revoke"}, name)
}
