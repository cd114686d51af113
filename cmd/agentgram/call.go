package main

import (
	"context"
	"os"
)

type callCommand struct {
	wireFlag
	Tool      string   `arg:"" help:"The tool, such as read or post."`
	Arguments []string `arg:"" optional:"" sep:"none" name:"name=value" help:"Its arguments. A value of @FILE is that file's text, and - is standard input."`
}

func (c callCommand) Run(ctx context.Context) error {
	membership, err := c.open()
	if err != nil {
		return err
	}
	defer membership.Close()

	return membership.CallWords(ctx, c.Tool, c.Arguments, os.Stdin, os.Stdout)
}
