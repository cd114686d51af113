package work

import (
	"os/exec"
	"runtime"
)

// preventIdleSleep keeps the machine awake until allow is called, if it has a way to. The system's own program
// does that for as long as cat runs, and cat ends when its input does, also after a kill -9.
func preventIdleSleep() (allow func()) {
	inhibitor := exec.Command("systemd-inhibit", "--what=idle", "--who=agentgram", "--why=Agents are at work", "cat")
	if runtime.GOOS == "darwin" {
		inhibitor = exec.Command("caffeinate", "-i", "cat")
	}

	input, err := inhibitor.StdinPipe()
	if err != nil || inhibitor.Start() != nil {
		return func() {}
	}
	return func() {
		_ = input.Close()
		_ = inhibitor.Process.Kill() // it may be stuck, waiting for a system service
		_ = inhibitor.Wait()
	}
}
