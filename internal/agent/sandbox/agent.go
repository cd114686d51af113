package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
)

// Agent is a whole agent client to run in the sandbox. Unlike a task's command it sees no
// toolchains, and it has no network apart from its outlet.
type Agent struct {
	Args   []string
	Dir    string
	Env    []string // added to the sandbox's short environment
	Outlet *Outlet
}

// Command prepares an agent's process, which the caller starts in a session of its own. As in Run,
// the probe goes first. The probe's bait lasts until the outlet is closed.
func (s Spec) Command(self string, agent Agent) (*exec.Cmd, error) {
	launcher, err := launcher()
	if err != nil {
		return nil, err
	}
	bait, err := layBait(s.Outside, true)
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox's probe: %w", err)
	}
	agent.Outlet.cleanup = append(agent.Outlet.cleanup, bait.remove)

	s.Network = false
	s.Read = slices.Concat(s.Read, []string{self})
	probe := append([]string{self}, bait.arguments()...)
	address := agent.Outlet.listener.Addr().(*net.TCPAddr)

	command := exec.Command(launcher)
	command.Dir = agent.Dir
	command.Env = append(s.environment(), agent.Env...)

	if runtime.GOOS == "darwin" {
		command.Args = slices.Concat(command.Args, s.seatbeltWithPort(agent.Dir, address.Port), probe, agent.Args)
		return command, nil
	}

	handover, err := agent.Outlet.awaitListener()
	if err != nil {
		return nil, err
	}
	openOutlet := []string{self, "bridge", "outlet", address.String(), "--"}
	command.Args = slices.Concat(command.Args, s.bubblewrap(agent.Dir), probe, openOutlet, agent.Args)
	command.ExtraFiles = []*os.File{handover}
	return command, nil
}

// seatbeltWithPort adds one port of the machine's loopback to the profile.
func (s Spec) seatbeltWithPort(dir string, port int) []string {
	args := s.seatbelt(dir)
	profile := slices.Index(args, "-p") + 1
	args[profile] += fmt.Sprintf("(allow network-outbound (remote ip \"localhost:%d\"))\n", port)
	return args
}
