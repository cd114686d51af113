package session

import "syscall"

// attributes make an agent die with the bridge, so that it cannot run on beside its successor.
// The signal is one that an adapter can pass on to its own child. A new session has no terminal
// that the agent could push keystrokes into.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
