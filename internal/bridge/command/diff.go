package command

import (
	"context"
	"fmt"
	"strings"
	"time"

	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/workdiff"
	"agentgram/internal/text/invisible"
)

// diffTimeout is how long git gets.
const diffTimeout = time.Minute

// Diffs obeys /diff.
type Diffs struct {
	Store  *state.Store
	Outbox *outbox.Outbox
	Group  *background.Group
}

// send returns a refusal, or else nothing: git is slow, so the answer follows once the command is stored.
func (d Diffs) send(tx *state.Tx, r request) provider.Outgoing {
	s := r.target
	switch {
	case s.Task != nil:
		return say("This conversation works on a task. Its changes will be in the task's result.")
	case project.Of(tx, s, r.From.Address) == "":
		return say("This conversation has no project folder that the bridge knows of.")
	}

	prefix := project.Prefix(tx, s, r.From.Address)
	answer := func(ctx context.Context) {
		message := d.read(ctx, s.Cwd)
		message.Text = prefix + message.Text

		// If the state cannot be written, the store reports that itself.
		_ = d.Store.Update(func(tx *state.Tx) error {
			d.Outbox.Post(tx, r.ReplyTo, s.ID, message)
			return nil
		})
	}

	tx.After(func() { d.Group.Go(answer) })
	return provider.Outgoing{}
}

func (d Diffs) read(ctx context.Context, dir string) provider.Outgoing {
	ctx, cancel := context.WithTimeout(ctx, diffTimeout)
	defer cancel()

	changes, err := workdiff.Read(ctx, dir)
	if err != nil {
		return say("The changes cannot be shown: " + markup.Literal(d.Store.Redact(err.Error())) + ".")
	}
	if changes.Files == 0 && changes.Unread == 0 {
		return say("Nothing has changed since the last commit.")
	}

	files := "files"
	if changes.Files == 1 {
		files = "file"
	}
	answer := say(fmt.Sprintf("%d %s changed, +%d −%d.", changes.Files, files, changes.Added, changes.Removed))

	if changes.Unread > 0 {
		answer.Text += fmt.Sprintf("\nMore new files, not shown: %d.", changes.Unread)
	}
	if len(changes.Withheld) > 0 {
		names := markup.Excerpt(strings.Join(changes.Withheld, ", "), provider.MaxInline/4)
		answer.Text += "\nNot shown, for holding what looks like a secret: " + markup.Literal(names)
	}

	diff := invisible.SpellBytes(d.Store.Redact(changes.Diff))
	switch {
	case len(diff) > provider.MaxInline:
		answer.Attachments = []provider.Attachment{provider.TextFile("changes.diff", diff)}
	case diff != "":
		answer.Text += "\n\n" + markup.FenceDiff(diff)
	}
	return answer
}
