package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/service"
	"agentgram/internal/bridge/status"
)

type bridgeStatusCommand struct{}

func (bridgeStatusCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	var report status.Report
	err := paths.call(ctx, "bridge_status", nil, &report)
	if errors.Is(err, remote.ErrNotRunning) {
		return whyNotRunning(paths)
	}
	if err != nil {
		return err
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, check := range report.Checks {
		fmt.Fprintf(table, "%s\t%s\t%s\n", check.Result, check.Name, check.Detail)
	}
	if err := table.Flush(); err != nil {
		return err
	}

	if !report.OK {
		return errors.New("something does not work: see the lines that start with " + string(status.Failing))
	}
	return nil
}

func whyNotRunning(paths *bridgeCommand) error {
	target, err := service.Find()
	if err != nil {
		return remote.ErrNotRunning
	}
	if installed, _ := target.Installed(); !installed {
		return remote.ErrNotRunning
	}

	program, err := serviceProgram(paths)
	if err != nil {
		return err
	}
	return fmt.Errorf("the service is installed, but no bridge is running.\n%s", target.Advice(program))
}
