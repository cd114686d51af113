package sandbox

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// tetherScript leaves a shell in the command's process group, which kills the group once descriptor 3 reaches its end.
const tetherScript = `(trap '' TERM; read -r _ <&3; kill -s KILL 0) </dev/null >/dev/null 2>&1 & exec "$@" 3<&-`

// StartTethered starts a command whose whole process group is killed when cut is called, or when this process ends
// in any way. A parent-death signal would reach only the command itself, and macOS has none.
//
// The command gets a session of its own, so it has no terminal to push keystrokes into.
func StartTethered(command *exec.Cmd) (cut func(), err error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()

	command.Args = slices.Concat([]string{"sh", "-c", tetherScript, "sh", command.Path}, command.Args[1:])
	command.Path = "/bin/sh"
	command.ExtraFiles = []*os.File{theirs}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		_ = ours.Close()
		return nil, err
	}

	return func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // The group may have gone.
		_ = ours.Close()
	}, nil
}
