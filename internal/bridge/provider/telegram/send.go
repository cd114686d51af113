package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

const (
	maxText    = 4096
	maxCaption = 1024
)

type target struct {
	Chat   string `json:"chat_id"`
	Thread int64  `json:"message_thread_id,omitempty"`
}

func targetOf(to provider.Address) target {
	thread, _ := strconv.ParseInt(to.Thread, 10, 64)
	return target{Chat: to.Contact, Thread: thread}
}

// A format writes text, and names the parse mode that reads it.
type format func(markup.Text) (text, mode string)

func styled(text markup.Text) (string, string) { return MarkdownV2(text), "MarkdownV2" }

func unstyled(text markup.Text) (string, string) { return text.Plain(), "" }

// A builder makes a request, which can be needed again for another target or format.
type builder func(at target, write format) (method string, body provider.Body)

func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	// The text is measured with its links written out, so that the plain fallback fits too.
	limits := provider.Limits{Text: maxText, Caption: maxCaption, Measure: markup.Text.Plain}
	before, files, after := limits.Layout(message)
	if err := fitFiles(files); err != nil {
		return nil, err
	}

	textStep := func(part markup.Text, buttons []provider.Button) provider.Step {
		return p.step(to, textRequest(part, buttons))
	}
	steps := provider.TextSteps(before, message.Buttons, textStep)
	for _, album := range albums(files) {
		if len(album) == 1 {
			steps = append(steps, p.step(to, fileRequest(album[0])))
		} else {
			steps = append(steps, p.step(to, albumRequest(album)))
		}
	}
	return append(steps, provider.TextSteps(after, nil, textStep)...), nil
}

// step sends one request. It follows a group that has moved, and gives up styling rather than
// the message if Telegram cannot parse it.
func (p *Provider) step(to provider.Address, build builder) provider.Step {
	return func(ctx context.Context) (provider.Receipt, error) {
		var receipt provider.Receipt
		var triedPlain bool
		at := targetOf(to)
		write := styled

		for {
			var result json.RawMessage
			method, body := build(at, write)
			err := p.call(ctx, to.Alias, method, body, &result)

			refused, _ := errors.AsType[*answer](err)
			switch {
			case refused == nil:
				receipt.Refs = messageIDs(result)
				return receipt, err
			case refused.Parameters.MigrateTo != "" && receipt.Contact == "":
				at.Chat = string(refused.Parameters.MigrateTo)
				receipt.Contact = at.Chat
			case strings.Contains(refused.Description, "can't parse entities") && !triedPlain:
				write = unstyled
				triedPlain = true
			default:
				return receipt, err
			}
		}
	}
}

// messageIDs reads the result of a send, which is one message or, for an album, a list.
func messageIDs(result json.RawMessage) []string {
	var one message
	if err := json.Unmarshal(result, &one); err == nil {
		return []string{string(one.ID)}
	}

	var album []message
	_ = json.Unmarshal(result, &album)
	var ids []string
	for _, m := range album {
		ids = append(ids, string(m.ID))
	}
	return ids
}

type textMessage struct {
	target
	Text    string `json:"text"`
	Mode    string `json:"parse_mode,omitempty"`
	Preview struct {
		Disabled bool `json:"is_disabled"`
	} `json:"link_preview_options"`
	Markup struct {
		Rows [1][]button `json:"inline_keyboard"`
	} `json:"reply_markup,omitzero"`
}

type button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

func textRequest(part markup.Text, buttons []provider.Button) builder {
	return func(at target, write format) (string, provider.Body) {
		request := textMessage{target: at}
		request.Text, request.Mode = write(part)

		// A preview would have Telegram fetch whatever address an agent was talked into writing.
		request.Preview.Disabled = true

		for _, b := range buttons {
			request.Markup.Rows[0] = append(request.Markup.Rows[0], button{Text: b.Label, Data: b.Command})
		}
		return "sendMessage", provider.JSON(request)
	}
}
