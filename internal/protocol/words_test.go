package protocol_test

import (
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
