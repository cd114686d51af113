package provider

import (
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/bridge/markup"
)

// MaxCommand is the most bytes that a button's command may have. It is Telegram's limit, the lowest.
const MaxCommand = 64

func checkButtons(buttons []Button) error {
	for _, button := range buttons {
		if button.Command == "" || len(button.Command) > MaxCommand {
			return Refuse("the button %q needs a command of 1 to %d bytes", button.Label, MaxCommand)
		}
	}
	return nil
}

// choices puts buttons under a text, over as many messages as they need. If the labels cannot be
// told apart on the buttons, the text lists them in full, with numbers that the buttons repeat.
func (l Limits) choices(markdown string, buttons []Button) []Part {
	buttons = slices.Clone(buttons)
	for i, button := range buttons {
		if button.Short != "" && markup.Length(button.Label) > l.Label {
			buttons[i].Label = button.Short
		}
	}

	text := markup.Parse(markdown)
	if !l.labelsFit(buttons) {
		var list string
		list, buttons = l.number(buttons)
		text = append(text, markup.Span{Text: list})
	}

	parts := l.split(text)
	if len(parts) == 0 {
		parts = []Part{{Text: markup.Text{{Text: "Choose one:"}}}}
	}

	for page := range slices.Chunk(buttons, l.Buttons) {
		if parts[len(parts)-1].Buttons != nil {
			parts = append(parts, Part{Text: markup.Text{{Text: "More choices:"}}})
		}
		parts[len(parts)-1].Buttons = page
	}
	return parts
}

func (l Limits) labelsFit(buttons []Button) bool {
	seen := map[string]bool{}
	for _, button := range buttons {
		label := button.Label
		if label == "" || label != oneLine(label) || markup.Length(label) > l.Label || seen[label] {
			return false
		}
		seen[label] = true
	}
	return true
}

func (l Limits) number(buttons []Button) (list string, numbered []Button) {
	lines := []string{"\n"}
	for i, button := range buttons {
		line := oneLine(fmt.Sprintf("%d. %s", i+1, button.Label))
		lines = append(lines, line)
		numbered = append(numbered, Button{Label: Shorten(line, l.Label), Command: button.Command})
	}
	return strings.Join(lines, "\n"), numbered
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Shorten cuts plain text to a length in UTF-16 units, and marks the cut.
func Shorten(text string, limit int) string {
	if markup.Length(text) <= limit {
		return text
	}

	var used int
	for i, r := range text {
		used += markup.Length(string(r))
		if used >= limit {
			return text[:i] + "…"
		}
	}
	return text
}
