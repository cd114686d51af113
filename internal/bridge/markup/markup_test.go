package markup_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/bridge/markup"
)

func TestWhatChatAppsCannotShowBecomesText(t *testing.T) {
	for markdown, want := range map[string]string{
		"# Title\r\n\r\nline one\r\nline two": "Title\n\nline one\nline two",
		"- a\n  - b\n\n3) c\n4) d":            "• a\n  • b\n\n3) c\n4) d",
		"> quoted\n> twice":                   "> quoted\n> twice",
		"Vec<T> and <b>x</b> &amp; \\*y\\*":   "Vec<T> and x & *y*",
		"<script>\nx\n</script>":              "x",
		"| a | b |\n|---|---|\n| 1 | 2 |":     "a  b\n-  -\n1  2",
		"[ref][1]\n\n[1]: https://e.org":      "ref (https://e.org)\n\n[1]: https://e.org",
		"[note]: unused":                      "[note]: unused",
		"Done.\n\n[note]: unused":             "Done.\n\n[note]: unused",
		"![alt](x.png) <https://e.org>":       "alt (x.png) https://e.org",
		"#":                                   "#",
	} {
		assert.Equal(t, want, markup.Parse(markdown).Plain(), markdown)
	}
}

func TestOneLongReferenceCannotMultiplyTheOutput(t *testing.T) {
	markdown := strings.Repeat("[a] ", 2000) + "\n\n[a]: https://e.org/" + strings.Repeat("x", 900)
	assert.Less(t, len(markup.Parse(markdown).Plain()), 6*len(markdown))
}

func split(markdown string, limit int) (parts []string) {
	for _, part := range markup.Split(markup.Parse(markdown), limit, markup.Text.String) {
		parts = append(parts, part.String())
	}
	return parts
}

func TestSplitPrefersLinesAndWordsAndKeepsSpansAndCharactersWhole(t *testing.T) {
	assert.Equal(t, []string{"one two\n", "three four"}, split("one two\nthree four", 14))
	assert.Equal(t, []string{"one two ", "three"}, split("one two three", 10))
	assert.Equal(t, []string{"a ", "bold words"}, split("a **bold words**", 10))
	for _, character := range []string{"🙂", "👩‍👩‍👧", "🇵🇹", "👍🏽", "e\u0301"} {
		for _, part := range split(strings.Repeat(character, 9), 11) {
			assert.Empty(t, strings.ReplaceAll(part, character, ""), character)
		}
	}
}

func TestSplitLosesNothingAndKeepsToTheLimit(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"word", " ", "\n", "\n\n", "**", "_", "`", "```\n", "🙂", "&", "[a](https://e.org)", "- ", "> ",
	})
	escaped := func(text markup.Text) string { return strings.ReplaceAll(text.Plain(), "&", "&amp;") }
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	rapid.Check(t, func(t *rapid.T) {
		text := markup.Parse(strings.Join(rapid.SliceOfN(piece, 0, 200).Draw(t, "pieces"), ""))
		limit := rapid.IntRange(25, 100).Draw(t, "limit")
		var all string
		for _, part := range markup.Split(text, limit, escaped) {
			require.LessOrEqual(t, markup.Length(escaped(part)), limit)
			require.True(t, utf8.ValidString(part.String()))
			all += part.String()
		}
		require.Equal(t, squeeze(text.String()), squeeze(all))
	})
}

func TestNothingClosesAFence(t *testing.T) {
	text := "a\n```\n**b**\n````"
	assert.Equal(t, markup.Text{{Style: markup.Style{Block: true}, Text: text}}, markup.Parse(markup.Fence(text)))
}
