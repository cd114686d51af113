package telegram

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

type textMessage struct {
	target
	// Edited is the message that an edit changes.
	Edited  int64  `json:"message_id,omitempty"`
	Text    string `json:"text"`
	Mode    string `json:"parse_mode,omitempty"`
	Preview struct {
		Disabled bool `json:"is_disabled"`
	} `json:"link_preview_options"`
	Markup struct {
		Rows [][]button `json:"inline_keyboard"`
	} `json:"reply_markup,omitzero"`
}

type button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

func newTextMessage(at target, write format, part provider.Part) textMessage {
	request := textMessage{target: at}
	request.Text, request.Mode = write(part.Text)
	request.Markup.Rows = keyboard(part.Buttons)

	// A preview would have Telegram fetch whatever address an agent was talked into writing.
	request.Preview.Disabled = true
	return request
}

func textRequest(part provider.Part) builder {
	return func(at target, write format) (string, provider.Body) {
		return "sendMessage", provider.JSON(newTextMessage(at, write, part))
	}
}

// keyboard puts buttons side by side only if the longest label still shows whole, since the
// buttons of a row share its width equally.
func keyboard(choices []provider.Button) [][]button {
	var buttons []button
	longest := 1
	for _, choice := range choices {
		buttons = append(buttons, button{Text: choice.Label, Data: choice.Command})
		longest = max(longest, markup.Length(choice.Label))
	}

	inRow := min(max(maxRow/longest, 1), maxInRow)
	return slices.Collect(slices.Chunk(buttons, inRow))
}

// Edit relies on Telegram removing the keyboard of a message whose edit names none.
func (p *Provider) Edit(to provider.Address, ref string, message provider.Outgoing) (provider.Step, error) {
	part, err := limits().LastPart(message)
	if err != nil {
		return nil, err
	}
	id, err := strconv.ParseInt(ref, 10, 64)
	if err != nil {
		return nil, provider.Refuse("%q is not the id of a Telegram message", ref)
	}

	edit := p.step(to, func(at target, write format) (string, provider.Body) {
		request := newTextMessage(target{Chat: at.Chat}, write, part)
		request.Edited = id
		return "editMessageText", provider.JSON(request)
	})
	return func(ctx context.Context) (provider.Receipt, error) {
		receipt, err := edit(ctx)
		if description, _ := Description(err); strings.Contains(description, "message is not modified") {
			return provider.Receipt{Refs: []string{ref}}, nil
		}
		return receipt, err
	}, nil
}
