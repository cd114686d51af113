package provider

// MaxInline is how many bytes of code are worth reading inside a message. With a few sentences around
// them, they still make one message on Telegram and Slack.
const MaxInline = 2000

// TextFile attaches text under a name that every phone can open.
func TextFile(name, text string) Attachment {
	return Attachment{Type: Document, Name: name + ".txt", MIME: "text/plain", Data: []byte(text + "\n")}
}
