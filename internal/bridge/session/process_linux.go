package session

import "syscall"

// attributes make an agent die with the bridge, so that it cannot run on beside its successor.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
