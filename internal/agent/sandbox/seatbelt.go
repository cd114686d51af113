package sandbox

import "fmt"

// seatbeltBase denies what it does not name. macOS has no private loopback, so without Network
// there is no network at all.
const seatbeltBase = `(version 1)
(deny default)
(allow process-fork process-exec sysctl-read ipc-posix-sem file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
`

const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
`

func macSystem() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
		"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app",
		"/opt/homebrew/Cellar", "/opt/homebrew/opt", "/opt/homebrew/lib", "/nix/store",
		"/private/etc/ssl", "/private/etc/hosts", "/private/etc/passwd", "/private/var/db/timezone", "/private/var/select",
	}
}

// seatbelt passes paths as parameters, so that none is ever read as part of the profile.
func (s Spec) seatbelt(string) []string {
	profile := seatbeltBase
	if s.Network {
		profile += seatbeltNetwork
	}
	s.Hide = append([]string{"/usr/local/etc", "/usr/local/var"}, s.Hide...)
	var args []string
	for i, rule := range s.rules(macSystem()) {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, rule.path))
		under := fmt.Sprintf(`(subpath (param "P%d"))`, i)
		switch rule.access {
		case hidden:
			profile += "(deny file-read* file-write* " + under + ")\n(allow file-read-metadata " + under + ")\n"
		case readOnly:
			profile += "(allow file-read* file-map-executable " + under + ")\n(deny file-write* file-link " + under + ")\n"
		case writable:
			profile += "(allow file-read* file-write* file-link file-map-executable " + under + ")\n" +
				fmt.Sprintf("(deny file-write-unlink (literal (param \"P%d\")))\n", i)
		}
	}
	return append(args, "-p", profile, "--")
}
