package home

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// CopyFile copies a file with its mode and its time, which build tools go by, or else a symlink as it is.
// It passes over anything else. The target must not exist.
func CopyFile(source, target string, info fs.FileInfo) error {
	if info.Mode()&fs.ModeSymlink != 0 {
		link, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(link, target)
	}
	if !info.Mode().IsRegular() {
		return nil
	}

	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()

	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Chmod(info.Mode().Perm()), to.Close(), os.Chtimes(target, time.Time{}, info.ModTime()))
}

// CopyFolder copies a folder that no command is changing, and follows no symlink. The target must not exist.
func CopyFolder(source, target string) error {
	return filepath.Walk(source, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}

		copied := target + path[len(source):]
		if info.IsDir() {
			return os.Mkdir(copied, info.Mode().Perm()|0o700)
		}
		return CopyFile(path, copied, info)
	})
}
