package slack

import (
	"context"
	"slices"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

const (
	maxText    = 4000
	maxSection = 3000

	// A row holds 25 buttons. A label may have 75 characters, but is cut off at about 30.
	maxInRow   = 25
	maxButtons = 2 * maxInRow
	maxLabel   = 30
)

type block struct {
	Type     string  `json:"type"`
	Text     *label  `json:"text,omitempty"`
	Value    string  `json:"value,omitempty"`
	Elements []block `json:"elements,omitempty"`
}

type label struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Verbatim stops Slack from turning "@here" into a mention.
	Verbatim bool `json:"verbatim,omitempty"`
}

// escape keeps text such as <!channel> from pinging anyone.
func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

// Mrkdwn writes text in Slack's syntax of that name.
func Mrkdwn(part markup.Text) string {
	return markup.Syntax{
		Italic: "_", Bold: "*", Strike: "~",
		Prose: func(text string) string { return markup.ProtectNames(escape(text)) },
		Code:  func(text string) string { return "`" + escape(text) + "`" },
		Block: func(_, text string) string { return "```" + escape(text) + "```" },
		Link: func(url string) (string, string) {
			return "<" + strings.ReplaceAll(escape(url), "|", "%7C") + "|", ">"
		},
	}.Write(part)
}

// channelOf is the source if that is a channel or user id, and otherwise the contact's inbox.
func channelOf(to provider.Address) string {
	isID := to.Source != "" && to.Source == strings.ToUpper(to.Source)
	if isID || strings.HasPrefix(to.Source, "#") {
		return to.Source
	}
	return to.Contact
}

func limits(text int) provider.Limits {
	return provider.Limits{Text: text, Caption: maxText, Measure: Mrkdwn, Buttons: maxButtons, Label: maxLabel}
}

func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	credential, err := p.credential(to.Alias)
	if err != nil {
		return nil, err
	}

	longest := maxText
	if len(message.Buttons) > 0 {
		longest = maxSection
	}
	layout, err := limits(longest).Layout(message)
	if err != nil {
		return nil, err
	}

	textStep := func(part provider.Part) provider.Step {
		return func(ctx context.Context) (provider.Receipt, error) {
			request := postRequest{Channel: channelOf(to), Thread: to.Thread, content: contentOf(part)}
			return p.post(ctx, credential.Token, "chat.postMessage", provider.JSON(request))
		}
	}
	steps := provider.TextSteps(layout.Before, textStep)
	for _, file := range layout.Files {
		steps = append(steps, func(ctx context.Context) (provider.Receipt, error) {
			return p.upload(ctx, credential.Token, to, file)
		})
	}
	return append(steps, provider.TextSteps(layout.After, textStep)...), nil
}

// Edit cuts the text as it was cut when it had buttons, so that the last part is the same.
func (p *Provider) Edit(to provider.Address, ref string, message provider.Outgoing) (provider.Step, error) {
	credential, err := p.credential(to.Alias)
	if err != nil {
		return nil, err
	}
	part, err := limits(maxSection).LastPart(message)
	if err != nil {
		return nil, err
	}

	return func(ctx context.Context) (provider.Receipt, error) {
		channel, err := p.openChannel(ctx, credential.Token, channelOf(to))
		if err != nil {
			return provider.Receipt{}, err
		}

		request := updateRequest{Channel: channel, TS: ref, Parse: "none", content: contentOf(part)}
		// Only an empty list is sure to remove the blocks that the message had.
		if request.Blocks == nil {
			request.Blocks = []block{}
		}
		return p.post(ctx, credential.Token, "chat.update", provider.JSON(request))
	}, nil
}

type content struct {
	Text   string  `json:"text"`
	Blocks []block `json:"blocks,omitzero"`
}

type postRequest struct {
	content
	Channel     string `json:"channel"`
	Thread      string `json:"thread_ts,omitempty"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

type updateRequest struct {
	content
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	// Parse has another default in an update than in a post.
	Parse string `json:"parse"`
}

func (p *Provider) post(ctx context.Context, token, method string, body provider.Body) (provider.Receipt, error) {
	var posted struct{ Channel, TS string }
	err := p.call(ctx, token, method, body, &posted)
	return provider.Receipt{Refs: []string{posted.TS}, Source: posted.Channel}, err
}

func contentOf(part provider.Part) content {
	text := Mrkdwn(part.Text)
	if len(part.Buttons) == 0 {
		return content{Text: text}
	}

	blocks := []block{{Type: "section", Text: &label{Type: "mrkdwn", Text: text, Verbatim: true}}}
	for buttons := range slices.Chunk(part.Buttons, maxInRow) {
		blocks = append(blocks, actions(buttons))
	}
	return content{Text: text, Blocks: blocks}
}

func actions(buttons []provider.Button) block {
	row := block{Type: "actions"}
	for _, b := range buttons {
		text := &label{Type: "plain_text", Text: b.Label}
		row.Elements = append(row.Elements, block{Type: "button", Text: text, Value: b.Command})
	}
	return row
}
