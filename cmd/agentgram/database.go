package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
	"agentgram/internal/server/localpg"
	"agentgram/store"
)

// databaseFlags are embedded in every command that opens a wire's database.
type databaseFlags struct {
	DataDir     string `type:"path" placeholder:"DIR" help:"Where the wire's own Postgres keeps its data. The default is in your state directory."`
	DatabaseURL string `placeholder:"URL" help:"Use this Postgres (15 or later) instead. Any number of instances can share it. With neither flag, DATABASE_URL is read."`
}

// withDatabase calls use with the database's URL. The wire's own Postgres runs at least that long.
func (f databaseFlags) withDatabase(ctx context.Context, use func(dsn string) error) error {
	// DATABASE_URL is often set for some other program, so it never overrides a choice of ours.
	if f.DatabaseURL == "" && f.DataDir == "" {
		f.DatabaseURL = os.Getenv("DATABASE_URL")
	}

	if f.DatabaseURL != "" {
		if err := store.Reach(ctx, f.DatabaseURL); err != nil {
			return fmt.Errorf("--database-url (or DATABASE_URL): %w", err)
		}
		return use(f.DatabaseURL)
	}

	if f.DataDir == "" {
		dirs, err := home.Find()
		if err != nil {
			return err
		}
		f.DataDir = filepath.Join(dirs.State, "server")
	}

	postgres, err := localpg.Start(ctx, f.DataDir)
	if err != nil {
		return fmt.Errorf("%w\nFix that, or give another --data-dir or a --database-url", err)
	}

	err = use(postgres.DSN())
	return errors.Join(err, postgres.Close())
}

// withStore calls use with the open store.
func (f databaseFlags) withStore(ctx context.Context, config store.Config, use func(*store.Store) error) error {
	return f.withDatabase(ctx, func(dsn string) error {
		config.DSN = dsn
		s, err := store.Open(ctx, config)
		if err != nil {
			return err
		}
		defer s.Close()

		return use(s)
	})
}
