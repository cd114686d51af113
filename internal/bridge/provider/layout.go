package provider

import (
	"slices"

	"agentgram/internal/bridge/markup"
)

// Limits are a provider's longest text and caption, as Measure writes them.
type Limits struct {
	Text, Caption int
	Measure       func(markup.Text) string
}

// Layout cuts a message so that no word is lost. Short text captions the first attachment if
// that has no caption; otherwise it goes before the files. A caption that is too long goes after.
func (l Limits) Layout(message Outgoing) (before []markup.Text, files []Attachment, after []markup.Text) {
	files = slices.Clone(message.Attachments)
	if len(files) > 0 && files[0].Caption == "" && l.fitsAsCaption(message.Text) {
		files[0].Caption = message.Text
	} else {
		before = l.split(message.Text)
	}

	for i, file := range files {
		if !l.fitsAsCaption(file.Caption) {
			after = append(after, l.split(file.Caption)...)
			files[i].Caption = ""
		}
	}
	return before, files, after
}

func (l Limits) fitsAsCaption(markdown string) bool {
	return markup.Length(l.Measure(markup.Parse(markdown))) <= l.Caption
}

func (l Limits) split(markdown string) []markup.Text {
	return markup.Split(markup.Parse(markdown), l.Text, l.Measure)
}

// TextSteps makes a step of each part, with the buttons under the last.
func TextSteps(parts []markup.Text, buttons []Button, step func(markup.Text, []Button) Step) []Step {
	steps := make([]Step, len(parts))
	for i, part := range parts {
		if i == len(parts)-1 {
			steps[i] = step(part, buttons)
		} else {
			steps[i] = step(part, nil)
		}
	}
	return steps
}
