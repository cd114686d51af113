package main

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"strings"

	"agentgram/internal/protocol"
)

// toolWords are a tool's arguments, for call and bridge call.
type toolWords struct {
	Arguments []string `arg:"" optional:"" sep:"none" name:"name=value" help:"Its arguments. A value of @FILE is that file's text, and - is standard input."`

	values map[string]string
}

// check reads the files that the words name. Standard input is left for later, since a person may have to type it.
func (w *toolWords) check(context.Context) (err error) {
	w.values, err = protocol.ParseWords(w.Arguments, strings.NewReader(""))
	return err
}

// fromInput returns the word whose value is standard input, if there is one.
func (w *toolWords) fromInput() (word string, found bool) {
	for _, word := range w.Arguments {
		if _, value, _ := strings.Cut(word, "="); value == "-" {
			return word, true
		}
	}
	return "", false
}

// readInput completes the values.
func (w *toolWords) readInput(input io.Reader) error {
	word, found := w.fromInput()
	if !found {
		return nil
	}

	read, err := protocol.ParseWords([]string{word}, input)
	maps.Copy(w.values, read)
	return err
}

type callCommand struct {
	wireFlag
	Tool string `arg:"" help:"The tool, such as read or post."`
	toolWords
}

func (c *callCommand) check(ctx context.Context) error {
	return errors.Join(c.wireFlag.check(ctx), c.toolWords.check(ctx))
}

func (c *callCommand) Run(ctx context.Context) error {
	membership, err := c.open()
	if err != nil {
		return err
	}
	defer membership.Close()

	if err := c.readInput(os.Stdin); err != nil {
		return err
	}
	return membership.CallWords(ctx, c.Tool, c.values, os.Stdout)
}
