package sandbox

import (
	"syscall"
	"unsafe"
)

// canReadEnvironment asks the kernel for the arguments and environment of a process. It gives the sysctl by number,
// since the sandbox could refuse to look up the name and still answer the number.
func canReadEnvironment(process int) bool {
	const ctlKern, kernProcargs2 = 1, 49
	name := [...]int32{ctlKern, kernProcargs2, int32(process)}
	answer := make([]byte, 256<<10)
	size := uintptr(len(answer))

	_, _, errno := syscall.Syscall6(syscall.SYS___SYSCTL,
		uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)),
		uintptr(unsafe.Pointer(&answer[0])), uintptr(unsafe.Pointer(&size)),
		0, 0)
	return errno == 0
}
