package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/personal"
	"agentgram/internal/doctor"
	"agentgram/internal/server/localpg"
	"agentgram/store/pg"
)

type doctorCommand struct {
	wireFlag
	databaseFlags
}

// check leaves the data directory and DATABASE_URL to the report.
func (c doctorCommand) check(ctx context.Context) error {
	return errors.Join(c.wireFlag.check(ctx), checkDatabaseURL(c.DatabaseURL))
}

func (c doctorCommand) Run(ctx context.Context) error {
	if err := requireOwner(); err != nil {
		return err
	}
	runner, err := newRunner()
	if err != nil {
		return err
	}
	databases, err := c.databaseChecks(runner)
	if err != nil {
		return err
	}
	clients, err := clientChecks(runner)
	if err != nil {
		return err
	}

	checks := []doctor.Check{doctor.Git(), doctor.Sandbox(runner)}
	checks = append(checks, databases...)
	checks = append(checks, clients...)
	checks = append(checks, doctor.Node(), doctor.Wire(c.open))

	if wrong := doctor.Run(ctx, os.Stdout, checks); wrong > 0 {
		return fmt.Errorf("%d of %d checks found something wrong", wrong, len(checks))
	}
	return nil
}

// databaseChecks are for the database that serve would use, and for the personal wire's if that exists.
func (c doctorCommand) databaseChecks(runner confine.Runner) ([]doctor.Check, error) {
	flags, err := c.withDefaults()
	if err != nil {
		return nil, err
	}

	checks := []doctor.Check{doctor.OwnPostgres("postgres", flags.DataDir)}
	if flags.DatabaseURL != "" {
		checks = []doctor.Check{doctor.Database(pg.SpellHosts(flags.DatabaseURL))}
	}
	if dataDir := personal.At(runner.Dirs).DataDir(); localpg.Exists(dataDir) {
		checks = append(checks, doctor.OwnPostgres("personal wire", dataDir))
	}
	return checks, nil
}

func clientChecks(runner confine.Runner) ([]doctor.Check, error) {
	var checks []doctor.Check
	for _, client := range guard.Clients() {
		if _, err := exec.LookPath(string(client)); err != nil {
			continue
		}

		planned, err := setupCommand{Client: client}.plan()
		if err != nil {
			return nil, err
		}
		checks = append(checks, doctor.Client(runner, client), doctor.Setup(planned))
	}

	if len(checks) == 0 {
		return []doctor.Check{doctor.NoClient()}, nil
	}
	return checks, nil
}
