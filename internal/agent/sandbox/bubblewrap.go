package sandbox

import (
	"os"
	"path/filepath"
	"slices"
)

// homeAlias is a second path of the private home, which is the same in every sandbox.
const homeAlias = "/task-home"

// linuxSystem leaves out most of /etc, where services keep their passwords.
func linuxSystem() []string {
	paths := []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu"}
	for _, pattern := range []string{
		"alternatives", "ld.so.*", "ld-musl-*", "passwd", "group", "hosts", "resolv.conf", "nsswitch.conf",
		"services", "protocols", "localtime", "timezone", "os-release", "mime.types", "fonts", "terminfo",
		"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/ca-trust", "pki/tls/certs",
		"crypto-policies", "java*", "maven/m2.conf", "maven/logging", "perl", "python*",
	} {
		found, _ := filepath.Glob("/etc/" + pattern) // The patterns are valid.
		paths = append(paths, found...)
	}
	return paths
}

// bubblewrap returns the arguments of bwrap, up to the command, which starts in dir.
func (s Spec) bubblewrap(dir string) []string {
	args := []string{
		"--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--dev", "/dev", "--tmpfs", "/tmp",
		// Root keeps its user id inside, and with it the right to write the kernel's settings in /proc.
		"--proc", "/proc", "--remount-ro", "/proc",
	}
	if s.Network {
		args = append(args, "--share-net")
	}

	if s.Home != "" {
		args = append(args, "--bind", s.Home, homeAlias)
	}

	s.Hide = slices.Concat(s.Hide, []string{"/usr/src", "/usr/local/src", "/usr/local/etc"})

	// Hidden folders are made read-only last, so that a write there fails instead of vanishing with the command.
	var remounts []string
	for _, rule := range s.rules(linuxSystem()) {
		switch {
		case !exists(rule.path):
		case rule.access == readOnly:
			args = append(args, "--ro-bind", rule.path, rule.path)
		case rule.access == writable:
			args = append(args, "--bind", rule.path, rule.path)
		case rule.path != "/tmp" && !slices.Contains(s.Write, rule.path):
			args = append(args, "--tmpfs", rule.path)
			remounts = append(remounts, "--remount-ro", rule.path)
		}
	}
	return slices.Concat(args, remounts, []string{"--remount-ro", "/", "--chdir", dir, "--"})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
