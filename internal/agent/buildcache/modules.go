package buildcache

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/packages"
)

// copyModule saves a task from unpacking and hashing a module, given as PATH/@v/VERSION. A link would be faster than
// a copy, but `go mod verify` refuses one.
func (c Cache) copyModule(own *os.Root, module string) error {
	modules := filepath.Join(c.home(), packages.GoModuleCache)
	unpacked := strings.Replace(module, "/@v/", "@", 1)
	download := filepath.Join("cache", "download", module)

	// Go makes the second file before the folder, and removes it once the folder is whole.
	isWhole := exists(filepath.Join(modules, unpacked)) && !exists(filepath.Join(modules, download+".partial"))
	target := filepath.Join(packages.GoModuleCache, unpacked)
	if _, err := own.Lstat(target); err == nil || !isWhole {
		return nil
	}

	downloads, err := makeRoot(own, filepath.Join(packages.GoModuleCache, filepath.Dir(download)))
	if err != nil {
		return err
	}
	defer downloads.Close()

	hash := filepath.Base(download) + ".ziphash"
	if err := copyFile(downloads, filepath.Join(modules, filepath.Dir(download)), hash); err != nil {
		return err
	}

	// The copy gets its name only once it is whole.
	partial := target + ".tmp-" + rand.Text()
	err = copyFolder(own, partial, filepath.Join(modules, unpacked))
	if err == nil {
		err = own.Rename(partial, target)
	}
	return errors.Join(err, own.RemoveAll(partial))
}
