package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// toolCall is what an agent has said about one call so far.
type toolCall struct {
	title   string
	input   json.RawMessage
	content []acp.ToolCallContent
}

// with applies the fields that an update sets.
func (c toolCall) with(
	title acp.Patch[string], input acp.Patch[json.RawMessage], content acp.Patch[[]acp.ToolCallContent],
) toolCall {
	newTitle, _ := title.Value()
	c.title = cmp.Or(newTitle, c.title)

	if newInput, ok := input.Value(); ok {
		c.input = newInput
	}
	if newContent, ok := content.Value(); ok {
		c.content = newContent
	}
	return c
}

// request falls back on the call's content, because some agents, such as Gemini CLI, send no arguments.
func (c toolCall) request() Request {
	if len(c.input) > 0 {
		return Request{Title: c.title, Input: c.input}
	}

	var parts []string
	for _, content := range c.content {
		if content.Diff != nil {
			parts = append(parts, describeDiff(*content.Diff))
		}
		if content.Content != nil && content.Content.Content.Text != nil {
			parts = append(parts, content.Content.Content.Text.Text)
		}
	}
	if len(parts) == 0 {
		return Request{Title: c.title}
	}

	input, _ := json.Marshal(map[string]string{"details": strings.Join(parts, "\n")})
	return Request{Title: c.title, Input: input}
}

// describeDiff shows a file from its first changed line to its last.
func describeDiff(diff acp.ToolCallContentDiff) string {
	var removed []string
	if diff.OldText != nil {
		removed = slices.Collect(strings.Lines(*diff.OldText))
	}
	added := slices.Collect(strings.Lines(diff.NewText))

	firstLine := 1
	for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
		removed = removed[1:]
		added = added[1:]
		firstLine++
	}
	for len(removed) > 0 && len(added) > 0 && removed[len(removed)-1] == added[len(added)-1] {
		removed = removed[:len(removed)-1]
		added = added[:len(added)-1]
	}

	lines := []string{fmt.Sprintf("%s, from line %d", diff.Path, firstLine)}
	for _, line := range removed {
		lines = append(lines, "-"+strings.TrimSuffix(line, "\n"))
	}
	for _, line := range added {
		lines = append(lines, "+"+strings.TrimSuffix(line, "\n"))
	}
	return strings.Join(lines, "\n")
}
