package slack

import (
	"cmp"
	"strings"

	"agentgram/internal/bridge/provider"
)

// attachment is how Slack delivers a message that was forwarded or linked to, a pasted table, and a link's preview.
type attachment struct {
	Shared bool   `json:"is_share"`
	Linked bool   `json:"is_msg_unfurl"`
	Author string `json:"author_name"`
	// PreviewOf is the address of the page that a preview shows, which the message's text has too.
	PreviewOf      string `json:"from_url"`
	Text, Fallback string
	Files          []file
	Blocks         []element
}

// element is any piece of a block: a table, a cell, a run of text, a link.
type element struct {
	Text, URL string
	Elements  []element
	Rows      [][]element
}

func (a attachment) addTo(message *provider.Message) {
	forwarded := a.Shared || a.Linked
	if !forwarded && a.PreviewOf != "" {
		return
	}

	text := cmp.Or(unescape(a.Text), element{Elements: a.Blocks}.text(), unescape(a.Fallback))
	if forwarded || !provider.Blank(text) {
		message.Quote(provider.Quotation{Forwarded: forwarded, Author: a.Author, Text: text})
		message.Files = append(message.Files, files(a.Files)...)
	}
}

func (e element) text() string {
	var text strings.Builder
	text.WriteString(e.Text)
	if e.URL != "" && e.URL != e.Text {
		text.WriteString(" (" + e.URL + ")")
	}
	for _, inner := range e.Elements {
		text.WriteString(inner.text())
	}

	for _, row := range e.Rows {
		for _, cell := range row {
			text.WriteString("| " + cell.text() + " ")
		}
		text.WriteString("|\n")
	}
	return text.String()
}
