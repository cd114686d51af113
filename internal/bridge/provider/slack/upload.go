package slack

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

type shareRequest struct {
	Files   []sharedFile `json:"files"`
	Channel string       `json:"channel_id"`
	Thread  string       `json:"thread_ts,omitempty"`
	Comment string       `json:"initial_comment,omitempty"`
}

type sharedFile struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// upload stores a file with Slack, and then shares it with a channel.
func (p *Provider) upload(
	ctx context.Context, token string, to provider.Address, file provider.Attachment,
) (provider.Receipt, error) {
	channel, err := p.openChannel(ctx, token, channelOf(to))
	if err != nil {
		return provider.Receipt{}, err
	}
	fileID, err := p.store(ctx, token, file)
	if err != nil {
		return provider.Receipt{}, err
	}

	share := shareRequest{
		Files:   []sharedFile{{ID: fileID, Title: file.Name}},
		Channel: channel,
		Thread:  to.Thread,
		Comment: Mrkdwn(markup.Parse(file.Caption)),
	}
	err = p.call(ctx, token, "files.completeUploadExternal", provider.JSON(share), &struct{}{})
	return provider.Receipt{Refs: []string{fileID}, Source: channel}, err
}

// openChannel looks up a person's inbox, since only a new message can be addressed to a person.
func (p *Provider) openChannel(ctx context.Context, token, id string) (string, error) {
	isPerson := strings.HasPrefix(id, "U") || strings.HasPrefix(id, "W")
	if !isPerson {
		return id, nil
	}

	var opened struct{ Channel struct{ ID string } }
	err := p.call(ctx, token, "conversations.open", provider.Form(url.Values{"users": {id}}), &opened)
	return opened.Channel.ID, err
}

// store returns the id that Slack gives the file.
func (p *Provider) store(ctx context.Context, token string, file provider.Attachment) (string, error) {
	var slot struct {
		URL string `json:"upload_url"`
		ID  string `json:"file_id"`
	}
	request := url.Values{"filename": {file.Name}, "length": {strconv.Itoa(len(file.Data))}}
	if err := p.call(ctx, token, "files.getUploadURLExternal", provider.Form(request), &slot); err != nil {
		return "", err
	}

	content := provider.Body{Type: "application/octet-stream", Data: file.Data}
	response, err := provider.Request{URL: slot.URL, Body: content}.Do(ctx)
	if err != nil {
		return "", err
	}
	if response.Status != http.StatusOK {
		return "", response.Failure(Name)
	}
	return slot.ID, nil
}
