package mcp_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

const latin1Patch = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-cafe\r\n+caf\xe9 \xff\r\n"

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestAPatchThatIsNotUTF8IsKeptByteForByte(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	encoded := inBase64(latin1Patch)

	task := ana.Post("tasks", "Task", args{"patch_base64": encoded})
	reply := ana.Call("reply", args{"id": task, "body": "Or this.", "patch_base64": encoded}).ID
	ana.Call("claim", args{"id": task})
	result := ana.Call("report", args{"id": task, "result": "Done.", "patch_base64": encoded}).Task.Result

	for _, id := range []string{task, reply, result} {
		_, patch := w.Get("/t/" + id + "/patch")
		assert.Equal(t, latin1Patch, patch)
	}
}

func TestBadBase64PatchesAreRefusedWithTheCause(t *testing.T) {
	ana := newWire(t, "").Join("ana")
	id := ana.Post("wire", "Root")

	for cause, given := range map[string]args{
		"both given":         {"patch": smallPatch, "patch_base64": inBase64(latin1Patch)},
		"is not base64":      {"patch_base64": smallPatch},
		"a single string":    {"patch_base64": []string{inBase64(latin1Patch)}},
		"not a unified diff": {"patch_base64": inBase64("just words")},
		"member token":       {"patch_base64": inBase64(latin1Patch + "+" + ana.Token + "\n")},
		"limit is 131072":    {"patch_base64": inBase64(latin1Patch + strings.Repeat("+", 128<<10))},
	} {
		given["id"] = id
		given["body"] = "A patch."
		assert.Contains(t, ana.Refused(wire.Invalid, "reply", given).Message, cause)
	}
}

func TestSourceSaysWhenItsTextIsNotThePatch(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	postPatch := func(patch string) string { return ana.Post("wire", "", args{"patch_base64": inBase64(patch)}) }

	exact := ana.Call("source", args{"id": postPatch(smallPatch), "patch": true})
	assert.Empty(t, exact.Note)

	invisible := ana.Call("source", args{"id": postPatch(smallPatch + "+\u202e\n"), "patch": true})
	assert.Contains(t, invisible.Note, "invisible characters")

	patch := latin1Patch + strings.Repeat("+\xe9t\xe9\n", 200)
	id := postPatch(patch)
	pieces := sourcePieces(t, ana, args{"id": id, "patch": true, "max_chars": 900})
	require.Greater(t, len(pieces), 1)
	for _, piece := range pieces {
		assert.Contains(t, piece.Note, "not UTF-8")
		assert.Contains(t, piece.Note, w.URL+"/t/"+id+"/patch")
	}
	want := strings.NewReplacer("\xe9", "[0xE9]", "\xff", "[0xFF]").Replace(patch)
	assert.Equal(t, want, joinPieces(t, pieces))
}
