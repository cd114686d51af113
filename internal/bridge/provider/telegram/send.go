package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

const (
	maxText      = 4096
	maxCaption   = 1024
	maxAlbum     = 10
	maxPhoto     = 10 << 20
	maxPhotoSpan = 10000
	maxPhotoSkew = 20
	maxUpload    = 50 << 20
)

type target struct {
	Chat   string `json:"chat_id"`
	Thread int64  `json:"message_thread_id,omitempty"`
}

func targetOf(to provider.Address) target {
	thread, _ := strconv.ParseInt(to.Thread, 10, 64)
	return target{to.Contact, thread}
}

// A format writes text, and names the parse mode that reads it.
type format func(markup.Text) (text, mode string)

func styled(text markup.Text) (string, string) { return MarkdownV2(text), "MarkdownV2" }

func unstyled(text markup.Text) (string, string) { return text.Plain(), "" }

func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	// Measured with the links spelled out, so that the plain fallback fits too.
	before, files, after := provider.Limits{Text: maxText, Caption: maxCaption, Measure: markup.Text.Plain}.Layout(message)
	text := func(part markup.Text, buttons []provider.Button) provider.Step {
		return p.step(to, func(at target, write format) (string, provider.Body) {
			return "sendMessage", textBody(at, write, part, buttons)
		})
	}
	steps := provider.TextSteps(before, message.Buttons, text)
	for i, file := range files {
		if len(file.Data) > maxUpload {
			return nil, provider.Refuse("%s is larger than Telegram's limit of %d MB", file.Name, maxUpload>>20)
		}
		if file.Type == provider.Photo && !fitsAsPhoto(file.Data) {
			files[i].Type = provider.Document
		}
	}
	for _, album := range albums(files) {
		steps = append(steps, p.step(to, func(at target, write format) (string, provider.Body) {
			return filesBody(at, write, album)
		}))
	}
	return append(steps, provider.TextSteps(after, nil, text)...), nil
}

// step sends one request. It follows a group that has moved, and gives up styling rather than
// the message if Telegram cannot parse it.
func (p *Provider) step(to provider.Address, build func(target, format) (string, provider.Body)) provider.Step {
	return func(ctx context.Context) (provider.Receipt, error) {
		var receipt provider.Receipt
		at, write, plain := targetOf(to), styled, false
		for {
			var result json.RawMessage
			method, body := build(at, write)
			err := p.call(ctx, to.Alias, method, body, &result)
			refused, _ := errors.AsType[*apiError](err)
			switch {
			case refused == nil:
				receipt.Refs = messageIDs(result)
				return receipt, err
			case refused.Parameters.MigrateTo != "" && receipt.Contact == "":
				at.Chat = string(refused.Parameters.MigrateTo)
				receipt.Contact = at.Chat
			case strings.Contains(refused.Description, "can't parse entities") && !plain:
				write, plain = unstyled, true
			default:
				return receipt, err
			}
		}
	}
}

func messageIDs(result json.RawMessage) []string {
	sent := make([]message, 1)
	if json.Unmarshal(result, &sent[0]) != nil && json.Unmarshal(result, &sent) != nil {
		return nil
	}
	ids := make([]string, len(sent))
	for i, m := range sent {
		ids[i] = string(m.ID)
	}
	return ids
}

func textBody(at target, write format, part markup.Text, buttons []provider.Button) provider.Body {
	type key struct {
		Text string `json:"text"`
		Data string `json:"callback_data"`
	}
	var request struct {
		target
		Text string `json:"text"`
		Mode string `json:"parse_mode,omitempty"`
		// A preview would have Telegram fetch whatever address an agent was talked into writing.
		Preview struct {
			Disabled bool `json:"is_disabled"`
		} `json:"link_preview_options"`
		Markup struct {
			Rows [1][]key `json:"inline_keyboard"`
		} `json:"reply_markup,omitzero"`
	}
	request.target, request.Preview.Disabled = at, true
	request.Text, request.Mode = write(part)
	for _, button := range buttons {
		request.Markup.Rows[0] = append(request.Markup.Rows[0], key{button.Label, button.Command})
	}
	return provider.JSON(request)
}

func filesBody(at target, write format, album []provider.Attachment) (string, provider.Body) {
	type item struct {
		Type    string `json:"type"`
		Media   string `json:"media"`
		Caption string `json:"caption,omitempty"`
		Mode    string `json:"parse_mode,omitempty"`
	}
	fields := map[string]string{"chat_id": at.Chat}
	if at.Thread != 0 {
		fields["message_thread_id"] = strconv.FormatInt(at.Thread, 10)
	}
	if file := album[0]; len(album) == 1 {
		if file.Caption != "" {
			fields["caption"], fields["parse_mode"] = write(markup.Parse(file.Caption))
		}
		method := "send" + strings.ToUpper(file.Type[:1]) + file.Type[1:]
		return method, provider.Multipart(fields, map[string]provider.Attachment{file.Type: file})
	}
	items, parts := make([]item, len(album)), map[string]provider.Attachment{}
	for i, file := range album {
		name := "file" + strconv.Itoa(i)
		items[i], parts[name] = item{Type: file.Type, Media: "attach://" + name}, file
		if file.Caption != "" {
			items[i].Caption, items[i].Mode = write(markup.Parse(file.Caption))
		}
	}
	fields["media"] = string(provider.JSON(items).Data)
	return "sendMediaGroup", provider.Multipart(fields, parts)
}

// albums groups neighbours that Telegram lets share a message: photos with videos, and
// otherwise only files of one type.
func albums(files []provider.Attachment) [][]provider.Attachment {
	family := func(file provider.Attachment) string {
		return strings.Replace(file.Type, provider.Video, provider.Photo, 1)
	}
	var groups [][]provider.Attachment
	for len(files) > 0 {
		end := slices.IndexFunc(files, func(file provider.Attachment) bool { return family(file) != family(files[0]) })
		if end < 0 {
			end = len(files)
		}
		groups = slices.AppendSeq(groups, slices.Chunk(files[:end], maxAlbum))
		files = files[end:]
	}
	return groups
}

// fitsAsPhoto is false for a picture, such as a long screenshot, that can only go as a document.
func fitsAsPhoto(data []byte) bool {
	size, _, _ := image.DecodeConfig(bytes.NewReader(data))
	short, long := min(size.Width, size.Height), max(size.Width, size.Height)
	return len(data) <= maxPhoto && short+long <= maxPhotoSpan && long <= maxPhotoSkew*short
}
