package packages

import (
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/home"
)

// mavenOrigins is the file in which Maven notes where each file beside it came from, as "NAME>REPOSITORY=".
const mavenOrigins = "_remote.repositories"

// fillMaven shares what came from Maven Central, which leaves out other repositories and what the owner built.
func (c Caches) fillMaven() error {
	owners := home.Expand("~/.m2/repository")

	var public []string
	for _, name := range filesUnder(owners) {
		switch filepath.Base(name) {
		case "maven-metadata-central.xml":
			public = append(public, name)
		case mavenOrigins:
			text, _ := os.ReadFile(filepath.Join(owners, name)) // Files of unknown origin are left out.
			for line := range strings.Lines(string(text)) {
				if file, found := strings.CutSuffix(strings.TrimSpace(line), ">central="); found {
					public = append(public, filepath.Join(filepath.Dir(name), file))
				}
			}
		}
	}
	if len(public) == 0 {
		return nil
	}

	shared := filepath.Join(c.Dir, "maven")
	if err := share(owners, shared, public...); err != nil {
		return err
	}
	return c.linkInHome(".m2/repository", shared)
}
