package files

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const maxAttachments = 30

// Attachment names a file to send, as transmit_message takes it.
type Attachment struct {
	Type    string `json:"type,omitempty" jsonschema:"photo, video, audio or document (the default)"`
	Path    string `json:"path"`
	Caption string `json:"caption,omitempty" arg:"exact"`
}

// Attachments reads files to send.
type Attachments struct {
	Dir state.Dir
	// Private lists more files and folders from which nothing is sent.
	Private  []string
	MaxBytes int64
}

// Read reads all the files or none. With a root, no path or symlink may lead out of it.
func (a Attachments) Read(wanted []Attachment, root string) ([]provider.Attachment, error) {
	if len(wanted) > maxAttachments {
		return nil, fmt.Errorf("%d attachments are too many; the limit is %d", len(wanted), maxAttachments)
	}

	var all []provider.Attachment
	for _, file := range wanted {
		kind := cmp.Or(strings.ToLower(file.Type), provider.Document)
		if kind == "image" {
			kind = provider.Photo
		}
		if !slices.Contains([]string{provider.Photo, provider.Video, provider.Audio, provider.Document}, kind) {
			return nil, fmt.Errorf("an attachment's type is photo, video, audio or document, not %q", file.Type)
		}

		data, err := a.readFile(file.Path, root)
		if err != nil {
			return nil, fmt.Errorf("failed_to_read_attachment_%s: %w", file.Path, err)
		}

		contentType := cmp.Or(mime.TypeByExtension(filepath.Ext(file.Path)), http.DetectContentType(data))
		mimeType, _, _ := strings.Cut(contentType, ";")
		all = append(all, provider.Attachment{
			Type:    kind,
			Name:    filepath.Base(file.Path),
			MIME:    mimeType,
			Caption: file.Caption,
			Data:    data,
		})
	}
	return all, nil
}

func (a Attachments) readFile(path, root string) ([]byte, error) {
	file, err := open(path, root)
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
	case a.isPrivate(file.Name(), info, root):
		return nil, errors.New("it holds the bridge's secrets, or is another of Agentgram's own files")
	case info.Size() > a.MaxBytes:
		return nil, tooLarge(a.MaxBytes)
	}
	return readAtMost(file, a.MaxBytes)
}

func open(path, root string) (*os.File, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for ever.
	const flags = os.O_RDONLY | syscall.O_NONBLOCK

	if root == "" {
		if !filepath.IsAbs(path) {
			return nil, errors.New("the path must be absolute")
		}
		return os.OpenFile(path, flags, 0)
	}

	confined, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer confined.Close()

	if relative, err := filepath.Rel(root, path); err == nil {
		path = relative
	}
	return confined.OpenFile(path, flags, 0)
}

// isPrivate reports whether an open file is one of Agentgram's own. Of those, the owner may send what
// sessions received or made, and a session what lies in its own empty folder.
func (a Attachments) isPrivate(path string, opened os.FileInfo, root string) bool {
	// A link that was changed after the file was opened would have another file judged in its place.
	target, _ := filepath.EvalSymlinks(path)
	if found, err := os.Stat(target); err != nil || !os.SameFile(found, opened) {
		return true
	}

	sessionFolders := []string{a.Dir.AllFiles(), a.Dir.Work("")}
	if inAny(sessionFolders, target) {
		realRoot, _ := filepath.EvalSymlinks(root)
		return root != "" && !inAny(sessionFolders, realRoot)
	}
	return inAny(a.Private, target) || inAny([]string{a.Dir.File(), a.Dir.Home("")}, target)
}

// inAny compares files and not names, which can differ in case or lead through a link.
func inAny(places []string, realPath string) bool {
	for path := realPath; path != filepath.Dir(path); path = filepath.Dir(path) {
		info, err := os.Stat(path)
		isPlace := func(place string) bool {
			other, missing := os.Stat(place)
			return missing == nil && os.SameFile(info, other)
		}
		if err == nil && slices.ContainsFunc(places, isPlace) {
			return true
		}
	}
	return false
}
