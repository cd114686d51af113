package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"agentgram/internal/server/backup"
)

type backupCommand struct {
	File string `arg:"" type:"path" help:"The file to write. It holds hidden posts and the hashes of tokens, so it is private to you."`
	existingDatabaseFlags
}

func (c *backupCommand) check(ctx context.Context) error {
	return errors.Join(
		about("<file>", cmp.Or(checkReplaceable(c.File), checkWritable(filepath.Dir(c.File)))),
		c.existingDatabaseFlags.check(ctx),
	)
}

func (c *backupCommand) Run(ctx context.Context) error {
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

	checked backup.Checked
}

func (c *restoreCommand) check(ctx context.Context) (err error) {
	if err := c.databaseFlags.check(ctx); err != nil {
		return err
	}
	c.checked, err = backup.Check(c.File)
	return about("<file>", err)
}

func (c *restoreCommand) Run(ctx context.Context) error {
	defer c.File.Close()

	flags, err := c.withDefaults()
	if err != nil {
		return err
	}

	restore := func(dsn string) error {
		if flags.DatabaseURL == "" {
			return c.checked.RestoreWithSchema(ctx, dsn)
		}
		return c.checked.Restore(ctx, dsn)
	}
	if err := flags.withDatabase(ctx, restore); err != nil {
		return err
	}

	fmt.Println("Restored", c.File.Name())
	return nil
}
