package git

import (
	"context"
	"fmt"
	"os/exec"
)

// leastMinor is the first 2.x that can be kept from reading the owner's settings, by GIT_CONFIG_GLOBAL.
const leastMinor = 32

// Check returns git's version, or says why the git on PATH will not do.
func Check(ctx context.Context) (version string, err error) {
	const advice = "install git 2.%d or later, as with `apt install git` or `brew install git`"

	if _, err := exec.LookPath("git"); err != nil {
		return "", fmt.Errorf("git is not on PATH: "+advice, leastMinor)
	}
	line, err := Repo{}.Run(ctx, "version")
	if err != nil {
		return "", fmt.Errorf("git does not run (%w): "+advice, err, leastMinor)
	}

	var major, minor int
	if _, err := fmt.Sscanf(line, "git version %d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("git tells its version as %q: "+advice, line, leastMinor)
	}
	version = fmt.Sprintf("%d.%d", major, minor)
	if major < 2 || major == 2 && minor < leastMinor {
		return "", fmt.Errorf("git %s is too old: "+advice, version, leastMinor)
	}
	return version, nil
}
