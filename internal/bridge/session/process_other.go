//go:build !linux

package session

import "syscall"

// attributes leave an orphaned agent to exit when it finds its standard input closed.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
