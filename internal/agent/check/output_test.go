package check_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/agent/check"
)

func TestTheEndOfAnOutputIsSafeToPrintAndToPost(t *testing.T) {
	assert.Equal(t, "FAIL\n50%\n[U+001B]]0;title[U+0007][0xFF]",
		check.End("\x1b[31mFAIL\x1b[0m\r\n50%\r\x1b]0;title\a\xff\n"))

	long := check.End(strings.Repeat("é", 100_000) + "!")
	assert.True(t, utf8.ValidString(long) && strings.HasSuffix(long, "é!"))
	assert.Less(t, len(long), 2500)

	token := "ghp_" + "x7Kq2mN9pL4vR8sT1wY5zB3cD6fG0hJaEuIo"
	assert.Equal(t, "before\n[secret?]\nafter", check.End("before\ngot "+token+"\nafter"))
}
