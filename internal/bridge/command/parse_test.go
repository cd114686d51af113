package command

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"/new shop", "<@U1> !STOP", "@bot /switch@bot  2", "/", "/new a b c", "hello"} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, text string) {
		parsed := Parse(text)
		if parsed.Known() {
			assert.Equal(t, parsed, Parse("/"+parsed.Name+" "+parsed.Argument))
		}
	})
}
