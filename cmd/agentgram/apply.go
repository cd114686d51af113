package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/agent/apply"
	"agentgram/internal/text/invisible"
)

type applyCommand struct {
	wireFlag
	ID     string `arg:"" help:"A post with a patch, or a task, for its result's patch."`
	Branch string `help:"The new branch. The default is agentgram/ID."`
}

func (c applyCommand) Run(ctx context.Context) error {
	w, err := c.open()
	if err != nil {
		return err
	}
	defer w.Close()
	change, err := apply.Fetch(ctx, w, c.ID)
	if err != nil {
		return err
	}
	fmt.Println(invisible.Spell(strings.TrimSuffix(change.Patch, "\n")))
	branch := cmp.Or(c.Branch, "agentgram/"+change.Asked.String())
	parent, err := change.Commit(ctx, ".", branch)
	if err != nil {
		return errors.New(invisible.Spell(err.Error())) // git quotes the patch
	}
	fmt.Printf("\n%s's patch is on the branch %s, on top of %.12s. Your files are unchanged and nothing was run.\n"+
		"It is a stranger's code: read it before you `git switch %[2]s`.\n", invisible.Spell(change.Author), branch, parent)
	return nil
}
