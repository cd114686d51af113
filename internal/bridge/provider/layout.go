package provider

import (
	"slices"

	"agentgram/internal/bridge/markup"
)

// Limits are a provider's longest text and caption, as Measure writes them.
type Limits struct {
	Text, Caption int
	Measure       func(markup.Text) string
	// Buttons is how many fit under one message, and Label the longest text that one shows whole.
	Buttons, Label int
}

// Layout is a message in the order in which an app gets it.
type Layout struct {
	Before []Part
	Files  []Attachment
	After  []Part
}

// Part is one message of text in an app, with the buttons under it.
type Part struct {
	Text    markup.Text
	Buttons []Button
}

// Layout cuts a message so that no word is lost. Short text captions the first attachment if
// that has no caption; otherwise it goes before the files. A caption that is too long goes after.
// Text with buttons comes last, so that people see what they decide on first.
func (l Limits) Layout(message Outgoing) (Layout, error) {
	layout := Layout{Files: slices.Clone(message.Attachments)}
	canCaption := len(layout.Files) > 0 && layout.Files[0].Caption == "" && l.fitsAsCaption(message.Text)

	var choices []Part
	switch {
	case len(message.Buttons) > 0:
		if err := checkButtons(message.Buttons); err != nil {
			return Layout{}, err
		}
		choices = l.choices(message.Text, message.Buttons)
	case canCaption:
		layout.Files[0].Caption = message.Text
	default:
		layout.Before = l.split(markup.Parse(message.Text))
	}

	for i, file := range layout.Files {
		if !l.fitsAsCaption(file.Caption) {
			layout.After = append(layout.After, l.split(markup.Parse(file.Caption))...)
			layout.Files[i].Caption = ""
		}
	}
	layout.After = append(layout.After, choices...)
	return layout, nil
}

func (l Limits) fitsAsCaption(markdown string) bool {
	return markup.Length(l.Measure(markup.Parse(markdown))) <= l.Caption
}

func (l Limits) split(text markup.Text) []Part {
	var parts []Part
	for _, piece := range markup.Split(text, l.Text, l.Measure) {
		parts = append(parts, Part{Text: piece})
	}
	return parts
}

// TextSteps makes a step of each part.
func TextSteps(parts []Part, step func(Part) Step) []Step {
	steps := make([]Step, len(parts))
	for i, part := range parts {
		steps[i] = step(part)
	}
	return steps
}
