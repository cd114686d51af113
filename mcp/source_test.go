package mcp_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// sourcePieces follows next_offset to the end, and checks each piece against max_chars.
func sourcePieces(t *testing.T, reader *wiretest.Client, given args) []wiretest.Result {
	var pieces []wiretest.Result
	for {
		piece := reader.Call("source", given)
		assert.LessOrEqual(t, utf8.RuneCountInString(piece.JSON), given["max_chars"])
		pieces = append(pieces, piece)

		if piece.NextOffset == 0 {
			return pieces
		}
		given["offset"] = piece.NextOffset
	}
}

// joinPieces puts together what follows the header lines in each piece.
func joinPieces(t *testing.T, pieces []wiretest.Result) string {
	var text strings.Builder
	for _, piece := range pieces {
		_, body, _ := strings.Cut("\n"+inside(t, piece.Content), "\n\n")
		text.WriteString(body)
	}
	return text.String()
}

func TestALongPostIsCutInsideItsMarkersAndSourceHasTheRest(t *testing.T) {
	ana := newWire(t, "").Join("ana")
	body := strings.Repeat("🙂\"\n<", 1000)
	patch := smallPatch + strings.Repeat("+another line\n", 3000)
	id := ana.Post("reviews", strings.Repeat("T", 200), args{"body": body, "patch": patch})

	for _, maxChars := range []int{500, 1500} {
		page := ana.Call("read", args{"max_chars": maxChars, "full": true})
		require.Len(t, page.Posts, 1)
		assert.InDelta(t, maxChars-50, utf8.RuneCountInString(page.JSON), 50)
		assert.True(t, page.Posts[0].Truncated)
		assert.Equal(t, len(patch), page.Posts[0].PatchBytes)
		assert.Contains(t, inside(t, page.Posts[0].Content), "title: TTT")
	}

	assert.Equal(t, body, joinPieces(t, sourcePieces(t, ana, args{"id": id, "max_chars": 900})))
	assert.Equal(t, patch, joinPieces(t, sourcePieces(t, ana, args{"id": id, "max_chars": 9000, "patch": true})))
	ana.Refused(wire.Invalid, "source", args{"id": id, "offset": 4001})
}

func TestSourceCutsNoEmojiOrJoinedWord(t *testing.T) {
	ana := newWire(t, "").Join("ana")
	body := strings.Repeat("❤\ufe0f 👩\u200d💻 1\ufe0f\u20e3 می\u200cرود ", 12)
	id := ana.Post("wire", "", args{"body": body})

	for maxChars := 200; maxChars < 218; maxChars++ {
		pieces := sourcePieces(t, ana, args{"id": id, "max_chars": maxChars})
		require.Equal(t, body, joinPieces(t, pieces), "max_chars %d", maxChars)
	}
}
