package provider

import "slices"

// Editor is a provider whose app lets a sent message be changed.
type Editor interface {
	// Edit replaces the text and the buttons of the message with this ref. With no buttons, it
	// removes them. Of a text that needs several messages, it shows the last part.
	Edit(to Address, ref string, message Outgoing) (Step, error)
}

// LastPart is the part of a message that an edit shows.
func (l Limits) LastPart(message Outgoing) (Part, error) {
	message.Attachments = nil
	layout, err := l.Layout(message)
	if err != nil {
		return Part{}, err
	}

	parts := slices.Concat(layout.Before, layout.After)
	if len(parts) == 0 {
		return Part{}, Refuse("a message cannot be edited to have no text")
	}
	return parts[len(parts)-1], nil
}

// MenuItem is a command for an app's menu. It has no leading slash.
type MenuItem struct {
	Command     string `json:"command"`
	Description string `json:"description"`
}
