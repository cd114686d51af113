package packages

import (
	"io/fs"
	"os"
	"path/filepath"
)

func cargoHome() string { return ownersFolder("CARGO_HOME", "~/.cargo") }

// cratesFolders are the folders of Cargo's home that come from crates.io. Each other registry has its own.
func cratesFolders() []string {
	var folders []string
	for _, pattern := range []string{
		"registry/index/index.crates.io-*", "registry/cache/index.crates.io-*",
		"registry/index/github.com-1ecc6299db9ec823", "registry/cache/github.com-1ecc6299db9ec823",
	} {
		found, _ := fs.Glob(os.DirFS(cargoHome()), pattern) // The patterns are valid.
		folders = append(folders, found...)
	}
	return folders
}

func (c Caches) linkCargo() error {
	for _, name := range cratesFolders() {
		if err := c.linkInHome(filepath.Join(".cargo", name), filepath.Join(cargoHome(), name)); err != nil {
			return err
		}
	}
	return nil
}
