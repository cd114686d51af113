//go:build e2e

// Package agents runs the real Claude Code, Codex and Gemini CLIs against a scripted model, with a
// temporary home, a dummy key and no network but loopback.
//
//	func TestMain(m *testing.M) { agents.Isolate(); m.Run() }
//
//	user := agents.NewUser(t)
//	chat := user.Start(t, agents.Claude, "a prompt")
//	result := chat.Shell("ls")
//	chat.End()
//
// To start a client some other way, such as through its ACP adapter, give it user.Env(NewModel(…)).
package agents

import (
	"log"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// Isolate restarts the test binary in a network namespace of its own, so that the wires, models
// and clients that it starts share one loopback and reach nothing else. Call it first in TestMain.
func Isolate() {
	if onlyLoopback() {
		return
	}
	bwrap, err := exec.LookPath("bwrap")
	if err == nil {
		args := append([]string{bwrap, "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "--"}, os.Args...)
		err = syscall.Exec(bwrap, args, os.Environ())
	}
	log.Fatalf("these tests need bubblewrap: %v", err)
}

func onlyLoopback() bool {
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			return false
		}
	}
	return err == nil
}
