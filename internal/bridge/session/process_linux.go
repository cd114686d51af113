package session

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// attributes make an agent die with the bridge, so that it cannot run on beside its successor.
// The signal is one that an adapter can pass on to its own child. A new session has no terminal
// that the agent could push keystrokes into.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

// processTable lists the processes that can be seen.
func processTable() []relative {
	entries, _ := os.ReadDir("/proc")

	var table []relative
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}

		// The file of a process that has just ended reads as empty. The name, in brackets, can hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := string(stat[bytes.LastIndexByte(stat, ')')+1:])

		p := relative{pid: pid}
		var state string
		if _, err := fmt.Sscan(afterName, &state, &p.parent, &p.group); err == nil {
			table = append(table, p)
		}
	}
	return table
}
