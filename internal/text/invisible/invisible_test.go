package invisible_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/text/invisible"
)

func TestHiddenCharactersAreSpelledOut(t *testing.T) {
	for text, want := range map[string]string{
		"a\u202eb\u2066\u200f":             "a[U+202E]b[U+2066][U+200F]",
		"hi\U000e0069\U000e0067":           "hi[U+E0069][U+E0067]",
		"\x1b[31m\x00\x7f\u0085":           "[U+001B][31m[U+0000][U+007F][U+0085]",
		"safe\rrm":                         "safe[U+000D]rm",
		"\ufeffa\u200bb\u00ad\u2060\u2028": "[U+FEFF]a[U+200B]b[U+00AD][U+2060][U+2028]",
		"\u3164\u034f\uffff":               "[U+3164][U+034F][U+FFFF]",
		"ad\u200dmin\u200c":                "ad[U+200D]min[U+200C]",
		"a\ufe0f1\ufe0f":                   "a[U+FE0F]1[U+FE0F]",
		"🙂\ufe0f\ufe0f\ufe01\U000e0142":    "🙂\ufe0f[U+FE0F][U+FE01][U+E0142]",
		"🙂\u200d\u200d🙂":                   "🙂[U+200D][U+200D]🙂",
		"ی\u200c\u200d\u200c.":             "ی\u200c[U+200D][U+200C].",
		"🏴\U000e0072\U000e006d\U000e007f":  "🏴[U+E0072][U+E006D][U+E007F]",
		scotland + "\U000e0078":            scotland + "[U+E0078]",
	} {
		assert.Equal(t, want, invisible.Spell(text))
	}
}

const scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"

func TestWritingThatNeedsJoinersIsKeptWithoutACopy(t *testing.T) {
	for _, text := range []string{
		"", "tabs\tand\r\nlines\n", "naïve 日本語 a\u00a0b", scotland, "🇳🇿", "1\ufe0f\u20e3", "❤\ufe0f ™\ufe0e",
		"👩🏽\u200d💻", "👨\u200d👩\u200d👧", "🏳\ufe0f\u200d⚧\ufe0f", "🏴\u200d☠\ufe0f", "🙂\u200d↔\ufe0f",
		"می\u200cخواهم", "PDF\u200cها", "क्\u200dष", "അവന്\u200d", "ශ්\u200dරී", "\u0600١٢", "ᠭ\u180bᠠ",
	} {
		assert.Equal(t, text, invisible.Spell(text))
		assert.Zero(t, testing.AllocsPerRun(1, func() { invisible.Spell(text) }), text)
	}
}

func FuzzSpell(f *testing.F) {
	f.Add("🙂\ufe0f\u200d🙂\u202eی\u200c\u200d\r\r\n\xff" + scotland)
	f.Fuzz(func(t *testing.T, text string) {
		spelled := invisible.Spell(text)
		require.Equal(t, spelled, invisible.Spell(spelled))
		require.False(t, strings.ContainsAny(spelled, "\x00\x1b\u200b\u202e\U000e0041"))
	})
}
