package protocol_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
)

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "value")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestParseWords(t *testing.T) {
	words := []string{"a=x=y", "b=@" + writeFile(t, "\uFEFFtext\n"), "c=-", "d=@@ana", "e="}
	values, err := protocol.ParseWords(words, strings.NewReader("piped"))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "x=y", "b": "text\n", "c": "piped", "d": "@ana", "e": ""}, values)

	for words, want := range map[string]string{
		"a":       "name=value",
		"a=1 a=2": "twice",
		"a=- b=-": "only one",
		"a=@ana":  "@@",
	} {
		_, err := protocol.ParseWords(strings.Fields(words), strings.NewReader(""))
		assert.ErrorContains(t, err, want)
	}
}

func TestWordsPostAPatchInAnyEncodingAndRefuseOtherTextThatIsNotUTF8(t *testing.T) {
	w := newWire(t)
	ana := member(t, w, "ana")
	call := func(stdin string, words ...string) error {
		values, err := protocol.ParseWords(append(words, "space=wire"), strings.NewReader(stdin))
		if err != nil {
			return err
		}
		return ana.CallWords(t.Context(), "post", values, io.Discard)
	}

	require.NoError(t, call("", "body=From a file.", "patch=@"+writeFile(t, latin1Patch)))
	require.NoError(t, call(latin1Patch, "body=From a pipe.", "patch=-"))
	for _, id := range []string{"1", "2"} {
		_, patch := w.Get("/t/" + id + "/patch")
		assert.Equal(t, latin1Patch, patch)
	}

	assert.ErrorContains(t, call("\xff\xfea\x00", "body=-"), "body is not UTF-8")
	assert.ErrorContains(t, call("", "body=caf\xe9"), "body is not UTF-8")
}

func FuzzWords(f *testing.F) {
	f.Add("a=x=y", "b=-")
	f.Add(" =", "c=@@ana")

	f.Fuzz(func(t *testing.T, first, second string) {
		// A single @ would name a file on this machine.
		words := []string{strings.ReplaceAll(first, "@", "@@"), strings.ReplaceAll(second, "@", "@@")}
		values, err := protocol.ParseWords(words, strings.NewReader("piped"))
		if err == nil {
			assert.Len(t, values, 2)
			assert.NotContains(t, values, "")
		}
	})
}
