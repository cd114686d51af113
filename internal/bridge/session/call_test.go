package session

import (
	"testing"

	"github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/assert"
)

func TestAnEditWithNoArgumentsIsShownByItsChangedLines(t *testing.T) {
	for want, diff := range map[string]acp.ToolCallContentDiff{
		`f, from line 1\n+a\n+b`:                 {NewText: "a\nb\n"},
		`f, from line 2\n-b\n+x`:                 {OldText: new("a\nb\nc\n"), NewText: "a\nx\nc\n"},
		`f, from line 2\n-a`:                     {OldText: new("a\na\n"), NewText: "a\n"},
		`f, from line 1\n-a\n-b\n-c\n+x\n+b\n+y`: {OldText: new("a\nb\nc"), NewText: "x\nb\ny"},
	} {
		diff.Path = "f"
		call := toolCall{content: []acp.ToolCallContent{{Diff: &diff}}}
		assert.JSONEq(t, `{"details": "`+want+`"}`, string(call.request().Input))
	}
}
