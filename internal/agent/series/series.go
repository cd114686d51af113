package series

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// ErrBroken means that the wire's series cannot be built on any machine.
var ErrBroken = errors.New("its plan's series cannot be built")

// Commits is a plan's base, and then one commit for each patch that has landed.
type Commits []string

// End is the commit that the next patch goes on.
func (c Commits) End() string { return c[len(c)-1] }

// built is the part of a plan's series that has been made into commits.
type built struct {
	home.Format
	Entries []builtEntry `json:"entries"`
}

type builtEntry struct {
	Result wire.ID `json:"result"`
	Commit string  `json:"commit"`
}

// Build returns the commits of a plan's series, or of its first entries. It downloads only those that are new here.
func (c Cache) Build(
	ctx context.Context, membership *client.Membership, plan protocol.Post, entries []protocol.SeriesEntry,
) (Commits, error) {
	// The time tells apart the same id on a wire that was started afresh.
	path := filepath.Join(c.Dir, fmt.Sprintf("plan-%s-%d.json", plan.ID, plan.CreatedAt.UnixMicro()))
	unlock, err := home.Lock(path)
	if err != nil {
		return nil, err
	}
	defer unlock()

	record := c.readBuilt(ctx, path)
	commits := Commits{c.Base}
	for i, entry := range entries {
		if entry.Withheld {
			return nil, fmt.Errorf("%w: a moderator has withheld the patch of step %s", ErrBroken, entry.Step)
		}
		if i < len(record.Entries) && record.Entries[i].Result == entry.Result {
			commits = append(commits, record.Entries[i].Commit)
			continue
		}

		commit, err := c.download(ctx, membership, entry, commits.End())
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)

		if err := c.packIfDue(ctx, commits); err != nil {
			return nil, err
		}

		record.Entries = append(record.Entries[:i], builtEntry{Result: entry.Result, Commit: commit})
		if err := home.Write(path, &record); err != nil {
			return nil, err
		}
	}
	return commits, nil
}

// packIfDue packs the newest commits of a series, every so many. Each worktree gets the whole series, and git copies
// a packed object many times faster than a loose one.
func (c Cache) packIfDue(ctx context.Context, commits Commits) error {
	const every = 16

	last := len(commits) - 1
	if last%every != 0 {
		return nil
	}
	newest := c.repo().WithStdin(commits[last] + "\n^" + commits[last-every] + "\n")
	_, err := newest.Run(ctx, "pack-objects", "--quiet", "--revs", ".git/objects/pack/pack")
	return err
}

// readBuilt starts again from nothing if a crash of the machine has damaged the record or lost its commits.
func (c Cache) readBuilt(ctx context.Context, path string) built {
	var record built
	found, _ := home.Read(path, &record)
	if !found || len(record.Entries) == 0 {
		return built{}
	}
	if _, ok := c.repo().Commit(ctx, record.Entries[len(record.Entries)-1].Commit); !ok {
		return built{}
	}
	return record
}

func (c Cache) download(
	ctx context.Context, membership *client.Membership, entry protocol.SeriesEntry, parent string,
) (string, error) {
	text, err := membership.Download(ctx, entry.PatchURL)
	if err != nil {
		return "", fmt.Errorf("the patch of step %s: %w", entry.Step, err)
	}

	commit, err := c.Commit(ctx, parent, text)
	if errors.Is(err, ErrMisfit) {
		return "", fmt.Errorf("%w: step %s: %w", ErrBroken, entry.Step, err)
	}
	return commit, err
}

// Landed returns the ids of a plan's steps that have landed, with a change or without.
func Landed(plan protocol.ThreadResult) []string {
	var ids []string
	for _, step := range plan.Steps {
		if step.State == wire.StateDone {
			ids = append(ids, step.ID.String())
		}
	}
	return ids
}
