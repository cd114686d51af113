package changes

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentgram/internal/agent/worktree"
)

// inferStart works out how a worktree began that has no record of it, as none has that agentgram's first
// version made. That is a plain checkout, and whatever the prepare command left and nothing has touched since.
func (w Worktree) inferStart(ctx context.Context, d *disk, base tree) (tree, error) {
	if err := w.undoConversions(ctx, d, base); err != nil {
		return nil, err
	}

	start := maps.Clone(base)
	maps.DeleteFunc(start, func(name string, file entry) bool {
		return worktree.IsWithheld(name) || file.Mode == modeSubmodule
	})

	// This file was the last to be made, and a task cannot write it.
	last, err := os.Lstat(filepath.Join(w.Dir, ".git", "commondir"))
	if err != nil {
		return nil, err
	}

	// Moving a folder does not touch the files in it, so those are known by their content.
	moved := map[string]bool{}
	for name, file := range start {
		if _, present := d.files[name]; !present {
			moved[file.Hash] = true
		}
	}

	for name := range d.files {
		if touchedAfter(filepath.Join(w.Dir, name), last.ModTime()) {
			continue
		}
		file, err := d.read(ctx, name, io.Discard)
		if err == nil && (base[name].exists() || !moved[file.Hash]) {
			start[name] = file
		}
	}
	return start, ctx.Err()
}

// touchedAfter goes by a file's change time, which no command can set back.
func touchedAfter(path string, moment time.Time) bool {
	var status unix.Stat_t
	if err := unix.Lstat(path, &status); err != nil {
		return true
	}
	return time.Unix(status.Ctim.Unix()).After(moment)
}

// undoConversions has the disk read each tracked file as git would store it. Such a worktree was checked out
// with the line endings and encodings that .gitattributes asks for.
func (w Worktree) undoConversions(ctx context.Context, d *disk, base tree) error {
	const script = `set -e
		git ls-files --stage -z > "$HOME/entries"
		export GIT_INDEX_FILE="$HOME/index"
		rm -f "$GIT_INDEX_FILE"
		git update-index -z --index-info < "$HOME/entries"
		git -c core.sparseCheckout=false add --update
		git ls-files --stage -z`

	isAttributes := func(name string) bool { return path.Base(name) == ".gitattributes" }
	if !slices.ContainsFunc(slices.Collect(maps.Keys(base)), isAttributes) {
		return nil
	}

	var listing strings.Builder
	if err := w.Shell(ctx, nil, &listing, script); err != nil {
		return fmt.Errorf("git cannot read the files as .gitattributes describes them: %w", err)
	}
	stored, _ := parseIndex(listing.String())

	d.converted = map[string]conversion{}
	for name, file := range stored {
		raw, err := d.read(ctx, name, io.Discard)
		if err != nil || raw.Mode != file.Mode || raw.Hash == file.Hash {
			continue
		}

		d.converted[name] = func(ctx context.Context, sink io.Writer) (entry, error) {
			if sink == io.Discard {
				return file, nil
			}
			return file, w.Shell(ctx, nil, sink, `git cat-file blob "$1"`, file.Hash)
		}
	}
	return nil
}
