package agentpush

import (
	"cmp"
	"context"
	"fmt"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

// maxText is the limit of each channel that has one; the server does not split.
func maxText(channel string) int {
	switch channel {
	case "telegram", "whatsapp":
		return 4096
	case "discord":
		return 2000
	case "sms":
		return 1600
	}
	return 1 << 30
}

type uploaded struct {
	Type    string `json:"type"`
	ID      string `json:"providerMediaId"`
	Name    string `json:"filename"`
	MIME    string `json:"mimeType"`
	Caption string `json:"caption,omitempty"`
}

// messageIDs has each name under which a server may give a message's id.
type messageIDs struct {
	Camel provider.ID `json:"messageId"`
	Snake provider.ID `json:"message_id"`
	Bare  provider.ID `json:"id"`
}

func (ids messageIDs) first() string { return string(cmp.Or(ids.Camel, ids.Snake, ids.Bare)) }

// Prepare sends the files with the first part of the text, and writes buttons out as commands.
func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	if to.Alias == "" {
		return nil, provider.Refuse("alias required for agentpush provider")
	}

	text := message.Text
	for _, button := range message.Buttons {
		text += fmt.Sprintf("\n%s: send %s", button.Label, button.Command)
	}
	parts := markup.Split(markup.Text{{Text: text}}, maxText(to.Source), markup.Text.String)
	if len(parts) == 0 {
		parts = []markup.Text{nil}
	}

	steps := make([]provider.Step, len(parts))
	for i, part := range parts {
		var files []provider.Attachment
		if i == 0 {
			files = message.Attachments
		}
		steps[i] = func(ctx context.Context) (provider.Receipt, error) { return p.send(ctx, to, part.String(), files) }
	}
	return steps, nil
}

type sendRequest struct {
	To struct {
		Channel string `json:"channel"`
		Address string `json:"address"`
	} `json:"to"`
	Content struct {
		Text  string     `json:"text"`
		Media []uploaded `json:"media,omitempty"`
	} `json:"content"`
}

type sendResult struct {
	messageIDs
	Result                    messageIDs
	Status, Error, Suggestion string
	Blocked                   string `json:"blocked_reason"`
}

func (p *Provider) send(
	ctx context.Context, to provider.Address, text string, files []provider.Attachment,
) (provider.Receipt, error) {
	var request sendRequest
	request.To.Channel = to.Source
	request.To.Address = to.Contact
	request.Content.Text = text

	for _, file := range files {
		media, err := p.upload(ctx, to, file)
		if err != nil {
			return provider.Receipt{}, err
		}
		request.Content.Media = append(request.Content.Media, media)
	}

	var result sendResult
	err := p.call(ctx, to.Alias, "send_message", request, &result)
	if result.Status == "blocked" || result.Status == "failed" {
		return provider.Receipt{}, &provider.Refusal{
			Message:    cmp.Or(result.Error, result.Blocked, result.Status),
			Blocked:    cmp.Or(result.Blocked, result.Error, result.Status),
			Suggestion: result.Suggestion,
		}
	}
	return provider.Receipt{Refs: []string{cmp.Or(result.first(), result.Result.first())}}, err
}

type uploadRequest struct {
	Channel string `json:"channel"`
	Type    string `json:"type"`
	Data    []byte `json:"data"`
	Name    string `json:"filename"`
	MIME    string `json:"mimeType"`
}

func (p *Provider) upload(ctx context.Context, to provider.Address, file provider.Attachment) (uploaded, error) {
	kind := file.Type
	if kind == provider.Photo {
		kind = "image"
	}

	var result struct {
		MediaID provider.ID `json:"media_id"`
		ID      provider.ID
	}
	request := uploadRequest{Channel: to.Source, Type: kind, Data: file.Data, Name: file.Name, MIME: file.MIME}
	if err := p.call(ctx, to.Alias, "upload_media", request, &result); err != nil {
		return uploaded{}, fmt.Errorf("upload_media_failed: %w", err)
	}

	id := string(cmp.Or(result.MediaID, result.ID))
	if id == "" {
		return uploaded{}, provider.Refuse("upload_media_missing_media_id")
	}
	return uploaded{Type: kind, ID: id, Name: file.Name, MIME: file.MIME, Caption: file.Caption}, nil
}
