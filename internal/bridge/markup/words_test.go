package markup_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/bridge/markup"
)

func TestAChatFollowsTheRulesOfThePages(t *testing.T) {
	for markdown, want := range map[string]string{
		"convert <input> HEAD~3..HEAD~1 pkg/__init__.py 2*3*4 #41": "",
		"2<sup>10</sup> <td>12</td><td>34</td>":                    "2^10 12 34",
		`<a href="https://e.org">docs</a>`:                         "docs (https://e.org)",
		"1. a\n5. b\n\n- [x] c":                                    "1. a\n5. b\n\n• [x] c",
		"שלום `--force`":                                           "שלום \u2066--force\u2069",
	} {
		if want == "" {
			want = markdown
		}
		assert.Equal(t, want, markup.Parse(markdown).Plain())
	}
	assert.Equal(t, "see `pkg/__init__.py` and a_b_c", markup.ProtectNames("see pkg/__init__.py and a_b_c"))
}

func TestANarrowTableKeepsItsColumns(t *testing.T) {
	text := markup.Parse("| Test | ms |\n|---|--:|\n| `parse` | 5 |\n| render | 120 |")
	want := "Test     ms\n------  ---\nparse     5\nrender  120"
	assert.Equal(t, markup.Text{{Style: markup.Style{Block: true}, Text: want}}, text)
}

func TestAWideTableIsReadRowByRow(t *testing.T) {
	text := markup.Parse("| File | Change | Risk |\n|-|-|-|\n" +
		"| a.go | Retries a failed request twice | low |\n| b.go | [See](https://e.org) | |")
	bold := markup.Syntax{Bold: "*", Link: markup.LinkInBrackets}
	assert.Equal(t, "*File: a.go*\nChange: Retries a failed request twice\nRisk: low\n\n"+
		"*File: b.go*\nChange: See (https://e.org)", bold.Write(text))

	long := strings.Repeat("heading ", 200) + "|b\n-|-\n" + strings.Repeat("1|2\n", 400)
	assert.Less(t, len(markup.Parse(long).Plain()), 8*len(long))
}
