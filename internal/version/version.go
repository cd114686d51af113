// Package version names the running build.
package version

import "runtime/debug"

// String returns the version that the Go toolchain recorded, or "devel" if it recorded none.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
