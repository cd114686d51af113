package main

import (
	"bufio"
	"io"
	"os"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"
)

func TestATerminalDoesNotEchoTheTokenAndIsLeftAsItWas(t *testing.T) {
	screen, terminal, err := pty.Open()
	require.NoError(t, err)
	defer screen.Close()

	stdin, stderr := os.Stdin, os.Stderr
	os.Stdin, os.Stderr = terminal, terminal
	defer func() { os.Stdin, os.Stderr = stdin, stderr }()
	before, err := term.GetState(int(terminal.Fd()))
	require.NoError(t, err)

	shown := make(chan []byte)
	go func() {
		output := bufio.NewReader(screen)
		_, _ = output.ReadString(':')
		_, _ = screen.WriteString("111:pasted\r")
		rest, _ := io.ReadAll(output)
		shown <- rest
	}()

	token, err := readSecret(t.Context(), "Token:")
	require.NoError(t, err)
	assert.Equal(t, "111:pasted", token)

	after, err := term.GetState(int(terminal.Fd()))
	require.NoError(t, err)
	assert.Equal(t, before, after)
	require.NoError(t, terminal.Close())
	assert.NotContains(t, string(<-shown), "pasted")
}
