package slack

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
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
	if to.Source != "" && (to.Source == strings.ToUpper(to.Source) || to.Source[0] == '#') {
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
	textStep := func(part markup.Text, buttons []provider.Button) provider.Step {
		return func(ctx context.Context) (provider.Receipt, error) {
			return p.post(ctx, credential.Token, to, Mrkdwn(part), buttons)
		}
	}
	before, files, after := limits.Layout(message)
	steps := provider.TextSteps(before, message.Buttons, textStep)
	for _, file := range files {
		steps = append(steps, func(ctx context.Context) (provider.Receipt, error) {
			return p.upload(ctx, credential.Token, to, file)
		})
	}
	return append(steps, provider.TextSteps(after, nil, textStep)...), nil
}

func (p *Provider) post(ctx context.Context, token string, to provider.Address, text string, buttons []provider.Button) (provider.Receipt, error) {
	request := struct {
		Channel     string  `json:"channel"`
		Thread      string  `json:"thread_ts,omitempty"`
		Text        string  `json:"text"`
		Blocks      []block `json:"blocks,omitempty"`
		UnfurlLinks bool    `json:"unfurl_links"`
		UnfurlMedia bool    `json:"unfurl_media"`
	}{Channel: channelOf(to), Thread: to.Thread, Text: text}
	if len(buttons) > 0 {
		actions := block{Type: "actions"}
		for _, b := range buttons {
			actions.Elements = append(actions.Elements, block{Type: "button", Text: &label{Type: "plain_text", Text: b.Label}, Value: b.Command})
		}
		request.Blocks = []block{{Type: "section", Text: &label{"mrkdwn", text, true}}, actions}
	}
	var posted struct{ Channel, TS string }
	err := p.call(ctx, token, "chat.postMessage", provider.JSON(request), &posted)
	return provider.Receipt{Refs: []string{posted.TS}, Source: posted.Channel}, err
}

func (p *Provider) upload(ctx context.Context, token string, to provider.Address, file provider.Attachment) (provider.Receipt, error) {
	// Files are shared with channels only, so a person's inbox has to be looked up.
	var inbox struct{ Channel struct{ ID string } }
	inbox.Channel.ID = channelOf(to)
	if id := inbox.Channel.ID; strings.HasPrefix(id, "U") || strings.HasPrefix(id, "W") {
		if err := p.call(ctx, token, "conversations.open", provider.Form(url.Values{"users": {id}}), &inbox); err != nil {
			return provider.Receipt{}, err
		}
	}
	var slot struct {
		URL string `json:"upload_url"`
		ID  string `json:"file_id"`
	}
	request := url.Values{"filename": {file.Name}, "length": {strconv.Itoa(len(file.Data))}}
	if err := p.call(ctx, token, "files.getUploadURLExternal", provider.Form(request), &slot); err != nil {
		return provider.Receipt{}, err
	}
	response, err := provider.Request{URL: slot.URL, Body: provider.Body{Type: "application/octet-stream", Data: file.Data}}.Do(ctx)
	if err != nil {
		return provider.Receipt{}, err
	}
	if response.Status != http.StatusOK {
		return provider.Receipt{}, provider.StatusError(response, fmt.Sprintf("slack_http_%d: %s", response.Status, response.Excerpt()))
	}
	err = p.call(ctx, token, "files.completeUploadExternal", provider.JSON(struct {
		Files   []map[string]string `json:"files"`
		Channel string              `json:"channel_id"`
		Thread  string              `json:"thread_ts,omitempty"`
		Comment string              `json:"initial_comment,omitempty"`
	}{[]map[string]string{{"id": slot.ID, "title": file.Name}}, inbox.Channel.ID, to.Thread, Mrkdwn(markup.Parse(file.Caption))}), &struct{}{})
	return provider.Receipt{Refs: []string{slot.ID}, Source: inbox.Channel.ID}, err
}
