//go:build e2e

package land_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/land"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/wire"
)

// TestMain lets the test binary stand in for agentgram, as the sandbox's probe and as a lander to kill.
func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) > 2 && os.Args[1] == "guard":
		err = probe(os.Args[3:])
	case len(os.Args) > 4 && os.Args[1] == "land":
		err = landAlone(os.Args[2], os.Args[3], os.Args[4])
	default:
		pgtest.Main(m)
	}

	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func probe(args []string) error {
	var bait sandbox.Bait
	flags := flag.NewFlagSet("probe", flag.ExitOnError)
	flags.StringVar(&bait.File, "file", "", "")
	flags.StringVar(&bait.Socket, "socket", "", "")
	flags.StringVar(&bait.TCP, "tcp", "", "")
	flags.IntVar(&bait.Process, "process", 0, "")
	_ = flags.Parse(args)
	return sandbox.Probe(bait, flags.Args())
}

func landAlone(dir, url, plan string) error {
	membership, err := client.Open(home.At(dir), url)
	if err != nil {
		return err
	}
	id, err := wire.ParseID(plan)
	if err != nil {
		return err
	}

	lander := land.Lander{Membership: membership, Runner: runnerFor(membership), Project: ".", Plan: id}
	_, err = lander.Run(context.Background())
	return err
}

func runnerFor(membership *client.Membership) confine.Runner {
	self, _ := os.Executable()
	return confine.Runner{Dirs: membership.Dirs, Self: self}
}
