package provider

// Outgoing is a message to send. Its text is Markdown.
type Outgoing struct {
	// Key stays the same when a send is tried again.
	Key         string       `json:"key,omitempty"`
	Text        string       `json:"text"`
	Buttons     []Button     `json:"buttons,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

// Button sends its command back when it is pressed.
type Button struct {
	Label   string `json:"label"`
	Command string `json:"command"`
	// Short, if set, stands in for a label that is too long for the app.
	Short string `json:"short,omitempty"`
}

// The types of attachment.
const (
	Photo    = "photo"
	Video    = "video"
	Audio    = "audio"
	Document = "document"
)

// Attachment is a file to send.
type Attachment struct {
	Type, Name, MIME, Caption string
	Data                      []byte
}

// Receipt describes a request that the provider accepted.
type Receipt struct {
	// Refs are the ids of the messages that it made.
	Refs []string
	// Source and Contact are set when replies will come from another address than was written to.
	Source, Contact string
}
