package sandbox

import (
	"fmt"
	"slices"
)

// seatbeltBase denies what it does not name. macOS has no private loopback, so without Network there is no
// network at all.
//
// Another process's arguments and environment can be had through a sysctl (KERN_PROCARGS2) or through
// process-info, which "deny default" does not cover. So sysctls are named, and process-info is denied by name.
const seatbeltBase = `(version 1)
(deny default)
(deny process-info*)
(allow process-fork process-exec ipc-posix-sem file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name
    "hw.activecpu" "hw.busfrequency_compat" "hw.byteorder" "hw.cacheconfig" "hw.cachelinesize"
    "hw.cachelinesize_compat" "hw.cpufamily" "hw.cpufrequency" "hw.cpufrequency_compat" "hw.cpusubtype" "hw.cputype"
    "hw.l1dcachesize_compat" "hw.l1icachesize_compat" "hw.l2cachesize_compat" "hw.l3cachesize_compat"
    "hw.logicalcpu" "hw.logicalcpu_max" "hw.machine" "hw.memsize" "hw.model" "hw.ncpu" "hw.nperflevels" "hw.packages"
    "hw.pagesize" "hw.pagesize_compat" "hw.physicalcpu" "hw.physicalcpu_max" "hw.tbfrequency_compat" "hw.vectorunit"
    "kern.argmax" "kern.boottime" "kern.hostname" "kern.maxfiles" "kern.maxfilesperproc" "kern.maxproc"
    "kern.ngroups" "kern.osproductversion" "kern.osrelease" "kern.ostype" "kern.osvariant_status" "kern.osversion"
    "kern.secure_kernel" "kern.usrstack64" "kern.version" "machdep.cpu.brand_string" "sysctl.proc_cputype"
    "sysctl.proc_translated" "vm.loadavg")
  (sysctl-name-prefix "hw.optional.")
  (sysctl-name-prefix "hw.perflevel"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
`

const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
`

// The rules for one path, which is the parameter with the given name.
const (
	seatbeltHidden = `(deny file-read* file-write* file-link (subpath (param "%[1]s")))
(allow file-read-metadata (subpath (param "%[1]s")))
`
	seatbeltReadOnly = `(allow file-read* file-map-executable (subpath (param "%[1]s")))
(deny file-write* file-link (subpath (param "%[1]s")))
`
	seatbeltWritable = `(allow file-read* file-write* file-link file-map-executable (subpath (param "%[1]s")))
(deny file-write-unlink (literal (param "%[1]s")))
`
)

// macSystem leaves out Homebrew's var and most of its etc, where services keep their data and passwords.
func macSystem() []string {
	paths := []string{
		"/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
		"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app",
		"/nix/store", "/private/etc/ssl", "/private/etc/hosts", "/private/etc/passwd", "/private/etc/gitconfig",
		"/private/var/db/timezone", "/private/var/select",
	}
	for _, homebrew := range []string{"/opt/homebrew", "/usr/local"} {
		// Git stops when its system-wide settings exist and cannot be read.
		for _, part := range []string{
			"bin", "sbin", "Cellar", "Frameworks", "opt", "lib", "include", "share",
			"etc/gitconfig", "etc/gitattributes", "etc/ca-certificates", "etc/openssl@3/openssl.cnf",
		} {
			paths = append(paths, homebrew+"/"+part)
		}
	}
	return paths
}

// seatbelt returns the arguments of sandbox-exec, up to the command. It passes paths as parameters, so that none
// is ever read as part of the profile.
func (s Spec) seatbelt(string) []string {
	profile := seatbeltBase
	if s.Network {
		profile += seatbeltNetwork
	}

	s.Hide = slices.Concat(s.Hide, []string{"/usr/local/etc", "/usr/local/var"})
	formats := map[access]string{hidden: seatbeltHidden, readOnly: seatbeltReadOnly, writable: seatbeltWritable}

	var args []string
	for i, rule := range s.rules(macSystem()) {
		parameter := fmt.Sprintf("P%d", i)
		args = append(args, "-D", parameter+"="+rule.path)
		profile += fmt.Sprintf(formats[rule.access], parameter)
	}
	return append(args, "-p", profile, "--")
}
