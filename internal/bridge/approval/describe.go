package approval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/text/invisible"
)

const (
	// maxReason is the longest reason that is shown, in characters.
	maxReason = 300
	// previewBytes is how much is shown from each end of a request that goes as a file.
	previewBytes = 250
)

// call is a permission request with its arguments read.
type call struct {
	session.Request
	// arguments is nil if the input is no JSON object.
	arguments map[string]json.RawMessage
	// folders are the session's own.
	folders gate.Folders
}

func newCall(request session.Request, folders gate.Folders) call {
	c := call{Request: request, folders: folders}
	if err := json.Unmarshal(request.Input, &c.arguments); err != nil {
		c.arguments = nil
	}
	return c
}

// text returns an argument that is a string.
func (c call) text(name string) (value string, ok bool) {
	raw := c.arguments[name]
	if len(raw) == 0 || raw[0] != '"' {
		return "", false
	}

	err := json.Unmarshal(raw, &value)
	return value, err == nil
}

// shellDescription is the sentence with which an agent explains a command. Only in a client's own shell
// tool is that argument known to do nothing.
func (c call) shellDescription() string {
	if !strings.EqualFold(c.Title, "bash") {
		return ""
	}
	description, _ := c.text("description")
	return description
}

// message has the agent's reason first, and then all that it wants to do. What is too long for a
// message goes as a file, since nobody should approve what they were not shown.
func (c call) message(subject string) provider.Outgoing {
	text := subject + " asks for permission\n\n"
	reason := markup.Excerpt(cmp.Or(c.shellDescription(), c.Reason), maxReason)
	if reason != "" {
		text += literal(reason) + "\n\n"
	}

	body := c.describe(cmp.Or(c.Title, "Use a tool"))
	fence := markup.Fence
	fileName := "request"
	if e, isEdit := c.edit(); isEdit {
		body = c.describeEdit(e)
		fence = markup.FenceDiff
		fileName = markup.Excerpt(invisible.Spell(filepath.Base(e.path)), maxLabel) + ".diff"
	}

	body = invisible.Spell(body)
	if len(body) <= provider.MaxInline {
		return provider.Outgoing{Text: text + fence(body)}
	}

	note := fmt.Sprintf("This is only the start and the end. The file has all %d KB.", (len(body)+500)/1000)
	return provider.Outgoing{
		Text:        text + fence(preview(body)) + "\n\n" + note,
		Attachments: []provider.Attachment{provider.TextFile(fileName, body)},
	}
}

// describe shows a heading and every argument but those that are shown in another way.
func (c call) describe(heading string, shown ...string) string {
	lines := []string{heading}
	if c.arguments == nil && len(c.Input) > 0 {
		lines = append(lines, string(c.Input))
	}
	if c.shellDescription() != "" && utf8.RuneCountInString(c.shellDescription()) <= maxReason {
		shown = append(shown, "description")
	}

	for _, name := range slices.Sorted(maps.Keys(c.arguments)) {
		value, isText := c.text(name)
		if !isText {
			value = string(c.arguments[name])
		}
		if value != c.Title && !slices.Contains(shown, name) {
			lines = append(lines, name+": "+value)
		}
	}
	return strings.Join(lines, "\n")
}

// preview keeps both ends of a long text, cut between lines where that leaves something to read.
func preview(text string) string {
	start := text[:previewBytes]
	if at := strings.LastIndexByte(start, '\n'); at > previewBytes/2 {
		start = start[:at]
	}

	end := text[len(text)-previewBytes:]
	if at := strings.IndexByte(end, '\n'); at >= 0 && at < previewBytes/2 {
		end = end[at+1:]
	}
	return strings.ToValidUTF8(start+"\n…\n"+end, "")
}
