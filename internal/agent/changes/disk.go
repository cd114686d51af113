package changes

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"agentgram/internal/agent/worktree"
)

// disk is the files of a worktree. A task's commands may be running, so all reading goes through an
// os.Root, which no symlink leads out of.
type disk struct {
	root       *os.Root
	files      map[string]fs.FileMode // their types
	folders    map[string]bool
	unreadable []string // folders
	converted  map[string]conversion
}

// conversion reads a file whose bytes on disk are not those that git stores.
type conversion func(ctx context.Context, sink io.Writer) (entry, error)

func openDisk(dir string) (*disk, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	d := &disk{root: root, files: map[string]fs.FileMode{}, folders: map[string]bool{}}
	d.walk(".")
	return d, nil
}

func (d *disk) close() { _ = d.root.Close() } // nothing was written

// walk does not use fs.WalkDir, which refuses names that are not UTF-8.
func (d *disk) walk(folder string) {
	d.folders[folder] = true
	children, err := d.readFolder(folder)
	if err != nil {
		d.unreadable = append(d.unreadable, folder)
		return
	}

	for _, child := range children {
		name := path.Join(folder, child.Name())
		switch {
		case name == ".git":
		case isRepository(child.Name()):
			d.files[name] = fs.ModeIrregular
		case child.IsDir():
			d.walk(name)
		default:
			d.files[name] = child.Type()
		}
	}
}

func isRepository(name string) bool { return name == ".git" || name == worktree.DisarmedGit }

func (d *disk) readFolder(name string) ([]fs.DirEntry, error) {
	folder, err := d.root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}

// read returns a file's entry, and writes its content, or a symlink's target, to sink.
func (d *disk) read(ctx context.Context, name string, sink io.Writer) (entry, error) {
	if convert := d.converted[name]; convert != nil {
		return convert(ctx, sink)
	}
	return readEntry(ctx, d.root, name, d.files[name], sink)
}

func readEntry(ctx context.Context, root *os.Root, name string, kind fs.FileMode, sink io.Writer) (entry, error) {
	switch kind {
	case 0:
		return readRegular(ctx, root, name, sink)
	case fs.ModeSymlink:
		target, err := root.Readlink(name)
		if err != nil {
			return entry{}, err
		}
		hash, err := hashBlob(ctx, io.TeeReader(strings.NewReader(target), sink), int64(len(target)))
		return entry{Mode: modeSymlink, Hash: hash}, err
	}
	return entry{Mode: modeSpecial}, nil
}

func readRegular(ctx context.Context, root *os.Root, name string, sink io.Writer) (entry, error) {
	// If the file has just become a pipe, opening it must not wait for a writer.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return entry{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return entry{}, err
	}

	mode := modeFile
	if info.Mode()&0o100 != 0 {
		mode = modeExecutable
	}
	hash, err := hashBlob(ctx, io.TeeReader(file, sink), info.Size())
	return entry{Mode: mode, Hash: hash}, err
}

// hashBlob returns the name that git gives this content.
func hashBlob(ctx context.Context, content io.Reader, size int64) (string, error) {
	const chunk = 16 << 20 // between looks at the deadline

	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", size)
	for left := size; left > 0; left -= chunk {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if _, err := io.CopyN(sum, content, min(left, chunk)); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// isCached tells whether a file lies in a folder that its maker has marked as a cache.
func (d *disk) isCached(name string) bool {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if _, marked := d.files[folder+"/CACHEDIR.TAG"]; marked {
			return true
		}
	}
	return false
}

// size is 0 for a file that has gone.
func (d *disk) size(name string) int64 {
	info, err := d.root.Lstat(name)
	if err != nil {
		return 0
	}
	return info.Size()
}
