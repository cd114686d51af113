package bridge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/google/renameio/v2"

	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

const (
	fetchAttempts  = 3
	fetchTimeout   = 5 * time.Minute
	maxAttachments = 30
	maxFileName    = 60
)

func (b *Bridge) filesDir(session string) string {
	return filepath.Join(b.config.StateDir, "files", home.Key(session))
}

// withFiles saves a turn's files, and adds a line about each to its text. One that cannot be
// had does not hold the turn back.
func (b *Bridge) withFiles(ctx context.Context, sessionID string, turn state.Turn) session.Prompt {
	prompt := session.Prompt{Text: turn.Text}
	for i, file := range turn.Files {
		name := safeName(file.Name)
		path := filepath.Join(b.filesDir(sessionID), fmt.Sprintf("%d-%d", turn.Number, i+1), name)
		var line string
		if file.Link != "" {
			line = fmt.Sprintf("[Attached %s: %s]", name, strconv.Quote(file.Link))
		} else if err := b.save(ctx, turn.From, file, path); err != nil {
			line = fmt.Sprintf("[The file %s could not be received: %s]", name, b.store.Redact(err.Error()))
		} else {
			line = fmt.Sprintf("[Attached file: %s]", path)
			prompt.Files = append(prompt.Files, session.File{Path: path, MIME: file.MIME})
		}
		prompt.Text = strings.TrimPrefix(prompt.Text+"\n"+line, "\n")
	}
	return prompt
}

// safeName keeps a sender's file name from being a path, a hidden file or a line of the prompt.
func safeName(name string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name))
	return cmp.Or(strings.TrimLeft(string(runes[max(0, len(runes)-maxFileName):]), ".-"), "file")
}

func (b *Bridge) tooLarge() error {
	return provider.Refuse("it is larger than the limit of %d MB", b.config.Limits.FileBytes>>20)
}

func (b *Bridge) save(ctx context.Context, from provider.Address, file provider.File, path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if file.Size > b.config.Limits.FileBytes {
		return b.tooLarge()
	}
	var data []byte
	err := b.retries(time.Minute).Do(ctx, fetchAttempts, func(ctx context.Context) (err error) {
		data, err = b.download(ctx, from, file)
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

func (b *Bridge) download(ctx context.Context, from provider.Address, file provider.File) ([]byte, error) {
	if file.Data != nil {
		return b.readLimited(bytes.NewReader(file.Data))
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	body, err := b.providers[from.Provider].Fetch(ctx, from.Alias, file)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return b.readLimited(body)
}

func (b *Bridge) readLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, b.config.Limits.FileBytes+1))
	if int64(len(data)) > b.config.Limits.FileBytes {
		return nil, b.tooLarge()
	}
	return data, err
}

type attachmentArgs struct {
	Type    string `json:"type,omitempty" jsonschema:"photo, video, audio or document (the default)"`
	Path    string `json:"path"`
	Caption string `json:"caption,omitempty"`
}

// readAttachments reads files to send. With a root, no path or symlink may lead out of it.
func (b *Bridge) readAttachments(all []attachmentArgs, root string) ([]provider.Attachment, error) {
	if len(all) > maxAttachments {
		return nil, fmt.Errorf("%d attachments are too many; the limit is %d", len(all), maxAttachments)
	}
	var files []provider.Attachment
	for _, a := range all {
		kind := strings.Replace(cmp.Or(strings.ToLower(a.Type), provider.Document), "image", provider.Photo, 1)
		if !slices.Contains([]string{provider.Photo, provider.Video, provider.Audio, provider.Document}, kind) {
			return nil, fmt.Errorf("an attachment's type is photo, video, audio or document, not %q", a.Type)
		}
		data, err := b.readFile(a.Path, root)
		if err != nil {
			return nil, fmt.Errorf("failed_to_read_attachment_%s: %w", a.Path, err)
		}
		mimeType, _, _ := strings.Cut(cmp.Or(mime.TypeByExtension(filepath.Ext(a.Path)), http.DetectContentType(data)), ";")
		files = append(files, provider.Attachment{Type: kind, Name: filepath.Base(a.Path), MIME: mimeType, Caption: a.Caption, Data: data})
	}
	return files, nil
}

func (b *Bridge) readFile(path, root string) ([]byte, error) {
	open := os.OpenFile
	if root != "" {
		confined, err := os.OpenRoot(root)
		if err != nil {
			return nil, err
		}
		defer confined.Close()
		if relative, err := filepath.Rel(root, path); err == nil {
			path = relative
		}
		open = confined.OpenFile
	} else if !filepath.IsAbs(path) {
		return nil, errors.New("the path must be absolute")
	}
	// Without O_NONBLOCK, opening a named pipe would wait for ever.
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil, errors.New("it is empty or not a file")
	case b.ownFile(info):
		return nil, errors.New("it holds the bridge's secrets")
	case info.Size() > b.config.Limits.FileBytes:
		return nil, b.tooLarge()
	}
	return b.readLimited(file)
}

func (b *Bridge) ownFile(info os.FileInfo) bool {
	return slices.ContainsFunc([]string{statePath(b.config.StateDir), b.config.RuntimeFile}, func(path string) bool {
		own, err := os.Stat(path)
		return err == nil && os.SameFile(own, info)
	})
}
