package telegram_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider/telegram"
)

func examples() map[string]string {
	return map[string]string{
		`C:\Users\ana a_b_c (v1.2)!`:        `C:\\Users\\ana a\_b\_c \(v1\.2\)\!`,
		"[the *docs*](https://e.org/a_(b))": "[the ](https://e.org/a_(b\\))_[docs](https://e.org/a_(b\\))_",
		"**bold** *it*_al_ ~~gone~~":        "*bold* _ital_ ~gone~",
		"***both*** `a\\b_c`":               "_*both*_ `a\\\\b_c`",
		"```Go\nx := `y`\n```":              "```go\nx := \\`y\\````",
		"[ping](tg://user?id=1)":            `ping \(tg://user?id\=1\)`,
	}
}

func TestMarkdownBecomesMarkdownV2(t *testing.T) {
	for markdown, want := range examples() {
		assert.Equal(t, want, telegram.MarkdownV2(markup.Parse(markdown)))
	}
}

func TestTheStandInRefusesWhatTelegramDoes(t *testing.T) {
	for _, bad := range []string{"v1.2", "*open", "_a__b_", "`a", "[a](b", "a]"} {
		_, _, err := bridgetest.ParseMarkdownV2(bad)
		assert.Error(t, err, bad)
	}
}

func FuzzEveryPartParsesToItsOwnText(f *testing.F) {
	for markdown := range examples() {
		f.Add(markdown, uint8(5))
		f.Add(markdown, uint8(200))
	}
	f.Fuzz(func(t *testing.T, markdown string, limit uint8) {
		for _, part := range markup.Split(markup.Parse(markdown), int(limit)+2, markup.Text.String) {
			written := telegram.MarkdownV2(part)
			text, styles, err := bridgetest.ParseMarkdownV2(written)
			require.NoError(t, err, written)
			require.Equal(t, part.String(), text, written)
			require.LessOrEqual(t, markup.Length(text), int(limit)+2)
			for _, style := range styles {
				require.False(t, strings.HasPrefix(style, "underline") || strings.HasPrefix(style, "spoiler"), written)
			}
		}
	})
}
