package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// readSecret shows a prompt and reads one line of standard input, which a terminal does not echo.
func readSecret(ctx context.Context, prompt string) (string, error) {
	readLine := func() (string, error) {
		fmt.Fprint(os.Stderr, prompt)
		return readOneLine(os.Stdin)
	}

	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		// Echo goes off before the prompt shows, so that not even a quick paste is seen.
		before, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, before) }()

		keyboard := struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stderr}
		readLine = func() (string, error) { return term.NewTerminal(keyboard, "").ReadPassword(prompt) }
	}

	// A read cannot be interrupted, so it is left behind if the command is.
	typed := make(chan string, 1)
	go func() {
		line, _ := readLine() // input may end without a line break
		typed <- line
	}()

	select {
	case line := <-typed:
		if line != "" {
			return line, nil
		}
	case <-ctx.Done():
	}
	return "", errors.New("nothing was entered")
}

// readOneLine reads a byte at a time, so that the next line is left for the next question.
func readOneLine(input io.Reader) (string, error) {
	var line []byte
	next := make([]byte, 1)
	for next[0] != '\n' {
		if _, err := io.ReadFull(input, next); err != nil {
			return string(line), err
		}
		line = append(line, next[0])
	}
	return string(line), nil
}

// asksForSecret reports whether a word of `bridge call` has a secret read from standard input.
func asksForSecret(word string) bool {
	name, fromStdin := strings.CutSuffix(word, "=-")
	return fromStdin && (strings.HasSuffix(name, "token") || name == "secret" || name == "headers" || name == "env")
}
