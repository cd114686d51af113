package main

import (
	"context"
	"fmt"
	"os"

	"github.com/google/renameio/v2"

	"agentgram/internal/server/backup"
)

type backupCommand struct {
	File string `arg:"" type:"path" help:"The file to write. It holds hidden posts and the hashes of tokens, so it is private to you."`
	databaseFlags
}

func (c *backupCommand) Run(ctx context.Context) error {
	if err := c.checkExists(); err != nil {
		return err
	}

	// An earlier backup of the same name stays whole until this one is.
	file, err := renameio.NewPendingFile(c.File, renameio.WithStaticPermissions(0o600))
	if err != nil {
		return fmt.Errorf("write %s: %w", c.File, err)
	}
	defer func() { _ = file.Cleanup() }()

	dump := func(dsn string) error { return backup.Dump(ctx, dsn, file) }
	if err := c.withDatabase(ctx, dump); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}

	fmt.Println("Wrote", c.File)
	return nil
}

type restoreCommand struct {
	File *os.File `arg:"" help:"A file that backup wrote."`
	databaseFlags
}

func (c *restoreCommand) Run(ctx context.Context) error {
	defer c.File.Close()

	checked, err := backup.Check(c.File)
	if err != nil {
		return err
	}

	flags, err := c.withDefaults()
	if err != nil {
		return err
	}

	restore := func(dsn string) error {
		if flags.DatabaseURL == "" {
			if err := checked.AdoptSchema(ctx, dsn); err != nil {
				return err
			}
		}
		return checked.Restore(ctx, dsn)
	}
	if err := flags.withDatabase(ctx, restore); err != nil {
		return err
	}

	fmt.Println("Restored", c.File.Name())
	return nil
}
