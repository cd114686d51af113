package markup_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/bridge/markup"
)

func TestALiteralIsShownExactly(t *testing.T) {
	for _, text := range []string{
		`C:\Users\ana\.cache`, `say "hi" and \"bye\"`, `\d+\.\d+ **/a/** [a](https://a.example "b")`, "1. main.go",
	} {
		assert.Equal(t, markup.Text{{Text: text}}, markup.Parse(markup.Literal(text)))
	}
}
