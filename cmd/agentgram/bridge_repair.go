package main

import (
	"fmt"
	"maps"
	"slices"

	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
)

type bridgeRepairCommand struct{}

func (bridgeRepairCommand) Run(paths *bridgeCommand) error {
	report, err := state.Dir(paths.StateDir).Repair(clock.Clock{})
	if err != nil {
		return err
	}
	if report.Copy == "" {
		fmt.Println("The state file is sound. Nothing was changed.")
		return nil
	}

	fmt.Println("Records recovered:", report.Kept)
	for _, table := range slices.Sorted(maps.Keys(report.Lost)) {
		fmt.Printf("Records lost from %q: %d\n", table, report.Lost[table])
	}
	if report.Gaps > 0 {
		fmt.Println("Places that could not be read, and may have held more:", report.Gaps)
	}
	if report.NewToken {
		fmt.Println("The bridge has a new token. It is in runtime.json once the bridge runs.")
	}
	fmt.Println("The damaged file is kept as", report.Copy)
	fmt.Println("Start the bridge again with `agentgram bridge`.")
	return nil
}
