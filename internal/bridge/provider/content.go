package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Note describes something that the message carries.
func (m *Message) Note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

// NoteEdit marks the message as a new version of the one with this ref.
func (m *Message) NoteEdit(ref string) {
	m.Edits = ref
	m.Note("The sender edited an earlier message. This is its new version")
}

// NoteMessages passes on the events that a caller sent beside its text.
func (m *Message) NoteMessages(events json.RawMessage) {
	if text := compact(events); len(text) > len("[]") && text != "null" {
		m.Note("messages: %s", text)
	}
}

// QuoteUnknown passes on, as JSON, each object or list in an event that its provider has no reader for.
// So a poll, a contact card or a kind that an app adds tomorrow is not lost. It may hold anyone's words.
func (m *Message) QuoteUnknown(event json.RawMessage, known func(field string) bool) {
	var fields map[string]json.RawMessage
	if err := Decode(event, &fields); err != nil {
		return
	}

	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := compact(fields[name])
		hasContent := len(value) > len("{}") && (value[0] == '{' || value[0] == '[')
		if hasContent && !known(name) {
			m.Quote(Quotation{Text: name + ": " + value})
		}
	}
}

func compact(value json.RawMessage) string {
	var text bytes.Buffer
	if err := json.Compact(&text, value); err != nil {
		return ""
	}
	return text.String()
}
