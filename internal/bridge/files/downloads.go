// Package files saves the files that people send to a session, and reads those that are sent back.
package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/google/renameio/v2"

	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

const (
	fetchAttempts = 3
	fetchTimeout  = 5 * time.Minute
	maxNameLength = 60
)

// Downloads fetches the files of turns.
type Downloads struct {
	Store     *state.Store
	Dir       state.Dir
	Providers provider.Set
	Retries   backoff.Policy
	MaxBytes  int64
	Outbox    *outbox.Outbox
}

// Prompt saves a turn's files, and adds a line about each to its text. One that cannot be had does
// not hold the turn back.
func (d Downloads) Prompt(ctx context.Context, sessionID string, turn state.Turn) session.Prompt {
	prompt := session.Prompt{Text: turn.Text}
	addLine := func(format string, args ...any) {
		prompt.Text = strings.TrimPrefix(prompt.Text+"\n"+fmt.Sprintf(format, args...), "\n")
	}

	for i, file := range turn.Files {
		name := safeName(file.Name)
		if file.Link != "" {
			addLine("[Attached %s: %q]", name, file.Link)
			continue
		}

		path := filepath.Join(d.Dir.Files(sessionID), fmt.Sprintf("%d-%d", turn.Number, i+1), name)
		if err := d.save(ctx, turn.From, file, path); err != nil {
			problem := fmt.Sprintf("The file %s could not be received: %s", name, d.Store.Redact(err.Error()))
			addLine("[%s]", problem)
			if turn.AutoReply && ctx.Err() == nil {
				d.tellSender(turn.From, path, problem)
			}
			continue
		}
		addLine("[Attached file: %s]", path)
		prompt.Files = append(prompt.Files, session.File{Path: path, MIME: file.MIME})
	}
	return prompt
}

// tellSender says it once, however often the turn is tried. The agent has been told too, so a failure can pass.
func (d Downloads) tellSender(from provider.Address, path, problem string) {
	_ = d.Store.Update(func(tx *state.Tx) error {
		told := state.KeyOf("missing file", path)
		if !state.Seen.Has(tx, told) {
			state.Seen.Put(tx, told, tx.Now())
			d.Outbox.Say(tx, from, "", problem+".")
		}
		return nil
	})
}

// safeName keeps a sender's file name from being a path, a hidden file or a line of the prompt.
func safeName(name string) string {
	plain := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name))

	// The end is kept, since it has the extension.
	end := string(plain[max(0, len(plain)-maxNameLength):])
	return cmp.Or(strings.TrimLeft(end, ".-"), "file")
}

// save leaves alone a file that an earlier attempt at the turn has saved.
func (d Downloads) save(ctx context.Context, from provider.Address, file provider.File, path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if file.Size > d.MaxBytes {
		return tooLarge(d.MaxBytes)
	}

	var data []byte
	err := d.Retries.Do(ctx, fetchAttempts, func(ctx context.Context) (err error) {
		data, err = d.fetch(ctx, from, file)
		return err
	})
	if err != nil {
		return err
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}

func (d Downloads) fetch(ctx context.Context, from provider.Address, file provider.File) ([]byte, error) {
	if file.Data != nil {
		return readAtMost(bytes.NewReader(file.Data), d.MaxBytes)
	}

	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	body, err := d.Providers[from.Provider].Fetch(ctx, from.Alias, file)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return readAtMost(body, d.MaxBytes)
}

func readAtMost(r io.Reader, maxBytes int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if int64(len(data)) > maxBytes {
		return nil, tooLarge(maxBytes)
	}
	return data, err
}

func tooLarge(maxBytes int64) error {
	return provider.Refuse("it is larger than the limit of %d MB", maxBytes>>20)
}
