package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Check runs an empty command in the sandbox. If that fails, the error says why and how to fix it.
// self is the path of the agentgram program.
func Check(ctx context.Context, self string) error {
	launcher, err := launcher()
	if err != nil {
		return err
	}

	outside, err := os.MkdirTemp("", "agentgram-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(outside)

	outside, err = filepath.EvalSymlinks(outside)
	if err != nil {
		return err
	}
	inside := filepath.Join(outside, "home")
	if err := os.Mkdir(inside, 0o700); err != nil {
		return err
	}

	var stderr strings.Builder
	spec := Spec{Home: inside, Outside: outside}
	err = spec.Run(ctx, self, Process{Args: []string{"true"}, Dir: inside, Stderr: &stderr})
	if err == nil {
		return nil
	}

	reason := strings.TrimSpace(stderr.String())
	if reason == "" {
		reason = err.Error()
	}
	return fmt.Errorf("the sandbox does not start: %s%s", reason, advice(launcher, reason))
}

// advice is the fix for what bubblewrap printed, or "" if none is known.
func advice(launcher, reason string) string {
	switch {
	case strings.Contains(reason, "setting up uid map"), strings.Contains(reason, "RTM_NEWADDR"):
		if target, err := filepath.EvalSymlinks(launcher); err == nil {
			launcher = target // AppArmor knows a program by its real path.
		}
		return fmt.Sprintf(appArmorAdvice, launcher)
	case strings.Contains(reason, "namespace"), strings.Contains(reason, "Can't mount proc"):
		return namespaceAdvice
	}
	return ""
}

const appArmorAdvice = `
AppArmor keeps bubblewrap from using user namespaces, as it does on Ubuntu 24.04 and later. To allow it, run:
  echo 'abi <abi/4.0>, profile bwrap "%s" flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser --replace /etc/apparmor.d/bwrap`

const namespaceAdvice = `
Bubblewrap needs unprivileged user namespaces. To switch them on, run:
  sudo sysctl user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1
A container needs --security-opt seccomp=unconfined, apparmor=unconfined and systempaths=unconfined.`
