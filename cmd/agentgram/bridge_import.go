package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agentgram/internal/bridge"
	"agentgram/internal/bridge/importer"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/tools"
)

type bridgeImportCommand struct {
	Dir string `arg:"" optional:"" type:"path" help:"The folder of agentproto. The default is ~/.agentproto. Nothing in it is changed."`
}

func (c *bridgeImportCommand) check(context.Context) error {
	if c.Dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		c.Dir = filepath.Join(user, ".agentproto")
	}
	return about("<dir>", cmp.Or(checkFolder(c.Dir), importer.Check(c.Dir)))
}

func (c *bridgeImportCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	if err := paths.checkWritable(); err != nil {
		return err
	}

	// A running bridge has the state file locked, so it has to do the work itself.
	var report importer.Report
	err := remote.Call(ctx, paths.RuntimeFile, "agentproto_import", tools.AgentprotoArgs{Dir: c.Dir}, &report)
	if errors.Is(err, remote.ErrNotRunning) {
		report, err = bridge.TakeOver(bridge.Config{StateDir: paths.StateDir}, c.Dir)
	}
	if err != nil {
		return plainly(err)
	}

	printTakenOver(c.Dir, report)
	return nil
}

func printTakenOver(dir string, report importer.Report) {
	fmt.Printf("Taken over from %s:\n", dir)
	fmt.Println("  endpoints  ", report.Endpoints)
	fmt.Println("  bot tokens ", report.BotTokens)
	fmt.Println("  imports    ", report.Imports)
	fmt.Println("  cursors    ", report.Cursors)
	fmt.Println("  bindings   ", report.Bindings)
	for _, skipped := range report.Skipped {
		fmt.Println("Skipped", skipped)
	}

	if report.Bindings > 0 {
		fmt.Println("The bindings name agentproto's sessions. Their messages wait for inbound_next; " +
			"binding_set moves a contact to a session of this bridge.")
	}
	if report.Cursors > 0 {
		fmt.Println("agentproto does not save its watchers. " +
			"Start each with inbound_watcher_start, and it goes on from its cursor.")
	}
}
