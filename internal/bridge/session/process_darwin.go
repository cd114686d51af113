package session

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// attributes leave an orphaned agent to exit when it finds its standard input closed.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// processTable lists the processes that can be seen.
func processTable() []relative {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")

	var table []relative
	for _, p := range all {
		table = append(table, relative{pid: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid)})
	}
	return table
}
