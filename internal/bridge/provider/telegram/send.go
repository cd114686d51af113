package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

const (
	maxText    = 4096
	maxCaption = 1024

	// A keyboard holds 100 buttons, but only 10 KB in all. A phone shows about 40 characters in a row.
	maxButtons = 40
	maxRow     = 40
	maxInRow   = 3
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

// limits measures text with its links written out, so that the plain fallback fits too.
func limits() provider.Limits {
	return provider.Limits{
		Text:    maxText,
		Caption: maxCaption,
		Measure: markup.Text.Plain,
		Buttons: maxButtons,
		Label:   maxRow,
	}
}

func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	layout, err := limits().Layout(message)
	if err != nil {
		return nil, err
	}
	if err := fitFiles(layout.Files); err != nil {
		return nil, err
	}

	textStep := func(part provider.Part) provider.Step { return p.step(to, textRequest(part)) }
	steps := provider.TextSteps(layout.Before, textStep)
	for _, album := range albums(layout.Files) {
		if len(album) == 1 {
			steps = append(steps, p.step(to, fileRequest(album[0])))
		} else {
			steps = append(steps, p.step(to, albumRequest(album)))
		}
	}
	return append(steps, provider.TextSteps(layout.After, textStep)...), nil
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
			case refused.isMarkupError() && !triedPlain:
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
