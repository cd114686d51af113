package changes

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/google/renameio/v2"
)

// RecordStart writes down every file of a new worktree, ignored or not, before its agent sees it.
// Whatever still matches that record later is not the agent's work. The record must lie where the
// task cannot write.
func RecordStart(ctx context.Context, dir, record string) error {
	d, err := openDisk(dir)
	if err != nil {
		return err
	}
	defer d.close()

	names := slices.Sorted(maps.Keys(d.files))
	files := make(tree, len(names))
	for i, file := range d.hashAll(ctx, names) {
		if errors.Is(file.err, fs.ErrPermission) {
			file.entry = entry{Mode: modeSpecial}
		} else if file.err != nil {
			return file.err
		}
		files[names[i]] = file.entry
	}

	// JSON would damage names that are not UTF-8.
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(files); err != nil {
		return err
	}
	return renameio.WriteFile(record, encoded.Bytes(), 0o600)
}

// readStart returns the files that a worktree began with.
func (w Worktree) readStart(ctx context.Context, d *disk, base tree) (tree, error) {
	encoded, err := os.ReadFile(w.Start)
	if errors.Is(err, fs.ErrNotExist) {
		return w.inferStart(ctx, d, base)
	}
	if err != nil {
		return nil, err
	}

	files := tree{}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&files); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", w.Start, err)
	}
	return files, nil
}
