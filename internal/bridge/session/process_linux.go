package session

import "syscall"

// attributes make an agent die with the bridge, so that it cannot run on beside its successor.
// The signal is one that a wrapper, such as npx or an adapter, can pass on to its own child.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
