package whatsapp

import (
	"context"
	"net/http"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

const (
	maxText       = 4096
	maxCaption    = 1024
	maxButtonText = 1024
	maxImage      = 5 << 20
	maxClip       = 16 << 20
	maxDocument   = 100 << 20
)

type outgoing struct {
	Product     string       `json:"messaging_product"`
	To          string       `json:"to,omitempty"`
	Recipient   string       `json:"recipient,omitempty"`
	Type        string       `json:"type"`
	Text        *text        `json:"text,omitempty"`
	Interactive *interactive `json:"interactive,omitempty"`
	Image       *media       `json:"image,omitempty"`
	Video       *media       `json:"video,omitempty"`
	Audio       *media       `json:"audio,omitempty"`
	Document    *media       `json:"document,omitempty"`
}

type text struct {
	Body string `json:"body"`
}

func write(part markup.Text) string {
	return markup.Syntax{
		Italic: "_", Bold: "*", Strike: "~", Link: markup.LinkInBrackets, Prose: markup.ProtectNames,
		Code:  func(text string) string { return "`" + text + "`" },
		Block: func(_, text string) string { return "```" + text + "```" },
	}.Write(part)
}

func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	if _, err := p.credential(to.Alias); err != nil {
		return nil, err
	}

	layout, err := limits(len(message.Buttons)).Layout(message)
	if err != nil {
		return nil, err
	}

	textStep := func(part provider.Part) provider.Step {
		return func(ctx context.Context) (provider.Receipt, error) {
			return p.send(ctx, to, textMessage(write(part.Text), part.Buttons))
		}
	}
	steps := provider.TextSteps(layout.Before, textStep)
	for _, file := range layout.Files {
		if len(file.Data) > maxDocument {
			return nil, provider.Refuse("%s is larger than WhatsApp's limit of %d MB", file.Name, maxDocument>>20)
		}

		// Audio cannot have a caption.
		if file.Type == provider.Audio && file.Caption != "" {
			steps = append(steps, textStep(provider.Part{Text: markup.Parse(file.Caption)}))
			file.Caption = ""
		}
		steps = append(steps, func(ctx context.Context) (provider.Receipt, error) {
			return p.sendFile(ctx, to, file)
		})
	}
	return append(steps, provider.TextSteps(layout.After, textStep)...), nil
}

// fitFile makes a document of whatever WhatsApp would refuse as a picture or a clip.
func fitFile(file provider.Attachment) provider.Attachment {
	// WhatsApp takes few types, and of all the kinds of text only this one.
	if strings.HasPrefix(http.DetectContentType(file.Data), "text/") {
		file.MIME = "text/plain"
	}

	// The upload is held to the limit of its MIME type, whatever it is then sent as.
	family, _, _ := strings.Cut(file.MIME, "/")
	largest, limited := map[string]int{"image": maxImage, "video": maxClip, "audio": maxClip}[family]
	if limited && len(file.Data) > largest {
		file.MIME = "application/octet-stream"
		file.Type = provider.Document
	}

	if file.Type == provider.Photo && file.MIME != "image/jpeg" && file.MIME != "image/png" {
		file.Type = provider.Document
	}
	return file
}

func (p *Provider) sendFile(
	ctx context.Context, to provider.Address, file provider.Attachment,
) (provider.Receipt, error) {
	file = fitFile(file)

	var m media
	fields := map[string]string{"messaging_product": "whatsapp", "type": file.MIME}
	upload := provider.Multipart(fields, map[string]provider.Attachment{"file": file})
	if err := p.post(ctx, to.Alias, "media", upload, &m); err != nil {
		return provider.Receipt{}, err
	}
	m.Caption = write(markup.Parse(file.Caption))

	switch file.Type {
	case provider.Photo:
		return p.send(ctx, to, outgoing{Type: "image", Image: &m})
	case provider.Video:
		return p.send(ctx, to, outgoing{Type: "video", Video: &m})
	case provider.Audio:
		return p.send(ctx, to, outgoing{Type: "audio", Audio: &m})
	}
	m.Name = file.Name
	return p.send(ctx, to, outgoing{Type: "document", Document: &m})
}

func (p *Provider) send(ctx context.Context, to provider.Address, message outgoing) (provider.Receipt, error) {
	message.Product = "whatsapp"
	if isUserID(to.Contact) {
		message.Recipient = to.Contact
	} else {
		message.To = to.Contact
	}

	var result struct{ Messages []struct{ ID string } }
	err := p.post(ctx, to.Alias, "messages", provider.JSON(message), &result)

	receipt := provider.Receipt{Source: to.Contact}
	for _, sent := range result.Messages {
		receipt.Refs = append(receipt.Refs, sent.ID)
	}
	return receipt, err
}
