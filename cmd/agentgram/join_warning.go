package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"agentgram/internal/agent/client"
)

// warnOfRejoin says what a second join ends, and lets a person at a terminal stop there.
func warnOfRejoin(ctx context.Context, membership *client.Membership, handle string, in *bufio.Reader) error {
	if membership.IsNewcomer(ctx, handle) {
		return nil
	}

	fmt.Fprintf(os.Stderr, "If %s is a member of %s already, joining ends all its tokens: those of its other "+
		"machines, its agents and its CI.\nTo add this machine instead, run `agentgram agent add NAME` on one "+
		"that has joined, and `agentgram token import --wire %[2]s` here.\n", handle, membership.URL)
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}

	answer, _ := client.ByHand{In: in, Out: os.Stderr}.Ask(ctx, "Join anyway? [y/N]") // no answer is a no
	if !strings.HasPrefix(strings.ToLower(answer), "y") {
		return errors.New("nothing was changed")
	}
	return nil
}
