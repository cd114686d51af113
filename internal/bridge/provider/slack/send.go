package slack

import (
	"context"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

const (
	maxText    = 4000
	maxSection = 3000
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
		Italic: "_", Bold: "*", Strike: "~", Prose: escape,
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

func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	credential, err := p.credential(to.Alias)
	if err != nil {
		return nil, err
	}

	limits := provider.Limits{Text: maxText, Caption: maxText, Measure: Mrkdwn}
	if len(message.Buttons) > 0 {
		limits.Text = maxSection
	}
	before, files, after := limits.Layout(message)

	textStep := func(part markup.Text, buttons []provider.Button) provider.Step {
		return func(ctx context.Context) (provider.Receipt, error) {
			return p.post(ctx, credential.Token, to, Mrkdwn(part), buttons)
		}
	}
	steps := provider.TextSteps(before, message.Buttons, textStep)
	for _, file := range files {
		steps = append(steps, func(ctx context.Context) (provider.Receipt, error) {
			return p.upload(ctx, credential.Token, to, file)
		})
	}
	return append(steps, provider.TextSteps(after, nil, textStep)...), nil
}

type postRequest struct {
	Channel     string  `json:"channel"`
	Thread      string  `json:"thread_ts,omitempty"`
	Text        string  `json:"text"`
	Blocks      []block `json:"blocks,omitempty"`
	UnfurlLinks bool    `json:"unfurl_links"`
	UnfurlMedia bool    `json:"unfurl_media"`
}

func (p *Provider) post(
	ctx context.Context, token string, to provider.Address, text string, buttons []provider.Button,
) (provider.Receipt, error) {
	request := postRequest{Channel: channelOf(to), Thread: to.Thread, Text: text}
	if len(buttons) > 0 {
		section := block{Type: "section", Text: &label{Type: "mrkdwn", Text: text, Verbatim: true}}
		request.Blocks = []block{section, actions(buttons)}
	}

	var posted struct{ Channel, TS string }
	err := p.call(ctx, token, "chat.postMessage", provider.JSON(request), &posted)
	return provider.Receipt{Refs: []string{posted.TS}, Source: posted.Channel}, err
}

func actions(buttons []provider.Button) block {
	row := block{Type: "actions"}
	for _, b := range buttons {
		text := &label{Type: "plain_text", Text: b.Label}
		row.Elements = append(row.Elements, block{Type: "button", Text: text, Value: b.Command})
	}
	return row
}
