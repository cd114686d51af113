package whatsapp

import (
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
)

// Up to three choices are buttons. More go into a list, which a button opens.
const (
	maxButtons     = 3
	maxButtonTitle = 20
	maxRows        = 10
	maxRowTitle    = 24
)

type interactive struct {
	Type string `json:"type"`
	Body struct {
		Text string `json:"text"`
	} `json:"body"`
	Action struct {
		Buttons  []button  `json:"buttons,omitempty"`
		Opener   string    `json:"button,omitempty"`
		Sections []section `json:"sections,omitempty"`
	} `json:"action"`
}

type button struct {
	Type  string `json:"type"`
	Reply reply  `json:"reply"`
}

type section struct {
	Rows []reply `json:"rows"`
}

type reply struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// limits depend on how many choices a message has.
func limits(choices int) provider.Limits {
	l := provider.Limits{Text: maxText, Caption: maxCaption, Measure: write, Buttons: maxRows, Label: maxButtonTitle}
	if choices > 0 {
		l.Text = maxButtonText
	}
	if choices > maxButtons {
		l.Label = maxRowTitle
	}
	return l
}

func textMessage(body string, choices []provider.Button) outgoing {
	if len(choices) == 0 {
		return outgoing{Type: "text", Text: &text{Body: body}}
	}

	var rows []reply
	var buttons []button
	fitButtons := len(choices) <= maxButtons
	for _, choice := range choices {
		row := reply{ID: choice.Command, Title: choice.Label}
		rows = append(rows, row)
		buttons = append(buttons, button{Type: "reply", Reply: row})
		fitButtons = fitButtons && markup.Length(choice.Label) <= maxButtonTitle
	}

	message := &interactive{}
	message.Body.Text = body
	if fitButtons {
		message.Type = "button"
		message.Action.Buttons = buttons
	} else {
		message.Type = "list"
		message.Action.Opener = "Choose"
		message.Action.Sections = []section{{Rows: rows}}
	}
	return outgoing{Type: "interactive", Interactive: message}
}
