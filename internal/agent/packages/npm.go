package packages

import (
	"encoding/base64"
	"encoding/hex"
	"path/filepath"
	"regexp"
)

func (c Caches) fillNPM(needed []string) error {
	owners := filepath.Join(ownersFolder("npm_config_cache", "~/.npm"), "_cacache", "content-v2")
	shared := filepath.Join(c.Dir, "npm")
	if err := share(owners, shared, needed...); err != nil {
		return err
	}
	return c.linkInHome(".npm/_cacache/content-v2", shared)
}

// npmLockFiles returns the files of npm's cache that a lock file names. npm finds an archive by its hash alone.
func npmLockFiles(text string) []string {
	integrity := regexp.MustCompile(`\b(sha1|sha512)-([A-Za-z0-9+/]{27,}=*)`)

	var files []string
	for _, match := range integrity.FindAllStringSubmatch(text, -1) {
		sum, err := base64.StdEncoding.DecodeString(match[2])
		if err != nil {
			continue
		}
		name := hex.EncodeToString(sum)
		files = append(files, filepath.Join(match[1], name[:2], name[2:4], name[4:]))
	}
	return files
}
