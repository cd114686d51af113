package buildcache

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// copyFolder copies the files and folders under from to a name in parent, and follows no symlink.
func copyFolder(parent *os.Root, name, from string) error {
	to, err := makeRoot(parent, name)
	if err != nil {
		return err
	}
	defer to.Close()

	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			err = copyFolder(to, entry.Name(), filepath.Join(from, entry.Name()))
		case entry.Type().IsRegular():
			err = copyFile(to, from, entry.Name())
		}
	}
	return err
}

func copyFile(to *os.Root, from, name string) error {
	original, err := os.Open(filepath.Join(from, name))
	if err != nil {
		return err
	}
	defer original.Close()
	return create(to, name, original)
}

// create leaves alone whatever has the name already.
func create(root *os.Root, name string, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func makeRoot(parent *os.Root, name string) (*os.Root, error) {
	if err := parent.MkdirAll(name, 0o755); err != nil {
		return nil, err
	}
	return parent.OpenRoot(name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
