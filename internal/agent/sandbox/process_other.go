//go:build !darwin

package sandbox

// canReadEnvironment has nothing to try on Linux, where the sandbox has process ids of its own, and an id from
// outside names nothing or another process.
func canReadEnvironment(int) bool { return false }
