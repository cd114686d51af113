package agentpush

import (
	"cmp"
	"context"
	"fmt"
	"strings"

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

type messageIDs struct {
	Camel provider.ID `json:"messageId"`
	Snake provider.ID `json:"message_id"`
	Bare  provider.ID `json:"id"`
}

func (ids messageIDs) first() string { return string(cmp.Or(ids.Camel, ids.Snake, ids.Bare)) }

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
		steps[i] = func(ctx context.Context) (provider.Receipt, error) {
			if i > 0 {
				return p.send(ctx, to, part.String(), nil)
			}
			return p.send(ctx, to, part.String(), message.Attachments)
		}
	}
	return steps, nil
}

func (p *Provider) send(ctx context.Context, to provider.Address, text string, files []provider.Attachment) (provider.Receipt, error) {
	var request struct {
		To struct {
			Channel string `json:"channel"`
			Address string `json:"address"`
		} `json:"to"`
		Content struct {
			Text  string     `json:"text"`
			Media []uploaded `json:"media,omitempty"`
		} `json:"content"`
	}
	request.To.Channel, request.To.Address, request.Content.Text = to.Source, to.Contact, text
	for _, file := range files {
		media, err := p.upload(ctx, to, file)
		if err != nil {
			return provider.Receipt{}, err
		}
		request.Content.Media = append(request.Content.Media, media)
	}
	var result struct {
		messageIDs
		Result                    messageIDs
		Status, Error, Suggestion string
		Blocked                   string `json:"blocked_reason"`
	}
	err := p.call(ctx, to.Alias, "send_message", request, &result)
	if result.Status == "blocked" || result.Status == "failed" {
		err = &provider.Refusal{
			Message: cmp.Or(result.Error, result.Blocked, result.Status),
			Blocked: cmp.Or(result.Blocked, result.Error, result.Status), Suggestion: result.Suggestion,
		}
	}
	return provider.Receipt{Refs: []string{cmp.Or(result.first(), result.Result.first())}}, err
}

func (p *Provider) upload(ctx context.Context, to provider.Address, file provider.Attachment) (uploaded, error) {
	kind := strings.Replace(file.Type, provider.Photo, "image", 1)
	var result struct {
		MediaID provider.ID `json:"media_id"`
		ID      provider.ID
	}
	err := p.call(ctx, to.Alias, "upload_media", struct {
		Channel string `json:"channel"`
		Type    string `json:"type"`
		Data    []byte `json:"data"`
		Name    string `json:"filename"`
		MIME    string `json:"mimeType"`
	}{to.Source, kind, file.Data, file.Name, file.MIME}, &result)
	if err != nil {
		return uploaded{}, fmt.Errorf("upload_media_failed: %w", err)
	}
	id := string(cmp.Or(result.MediaID, result.ID))
	if id == "" {
		return uploaded{}, provider.Refuse("upload_media_missing_media_id")
	}
	return uploaded{kind, id, file.Name, file.MIME, file.Caption}, nil
}
