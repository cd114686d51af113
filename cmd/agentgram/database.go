package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
	"agentgram/internal/server/localpg"
	"agentgram/store"
	"agentgram/store/pg"
)

// databaseFlags are embedded in every command that opens a wire's database.
type databaseFlags struct {
	DataDir     string `type:"path" excludes:"database-url" placeholder:"DIR" help:"Where the wire's own Postgres keeps its data. The default is in your state directory."`
	DatabaseURL string `placeholder:"URL" help:"Use this Postgres (15 or later) instead. Any number of instances can share it. With neither flag, DATABASE_URL is read."`
}

// withDefaults returns flags of which one is set.
func (f databaseFlags) withDefaults() (databaseFlags, error) {
	if f.DatabaseURL != "" || f.DataDir != "" {
		return f, nil
	}

	// DATABASE_URL is often set for some other program, so it never overrides a choice of ours.
	if url := os.Getenv("DATABASE_URL"); url != "" {
		return databaseFlags{DatabaseURL: url}, nil
	}

	dirs, err := home.Find()
	return databaseFlags{DataDir: filepath.Join(dirs.State, "server")}, err
}

func (f databaseFlags) check(context.Context) error {
	f, err := f.withDefaults()
	switch {
	case err != nil:
		return err
	case f.DatabaseURL != "":
		return checkDatabaseURL(f.DatabaseURL)
	}
	return localpg.CheckAccess(f.DataDir)
}

func checkDatabaseURL(typed string) error {
	return follows("--database-url (or DATABASE_URL)", pg.SpellHosts(typed), pg.ParseDSN)
}

// existingDatabaseFlags are for a command that means nothing on a new wire.
type existingDatabaseFlags struct{ databaseFlags }

func (f existingDatabaseFlags) check(ctx context.Context) error {
	return cmp.Or(f.checkExists(), f.databaseFlags.check(ctx))
}

// checkExists fails if the data directory has no database yet, as when it is mistyped or was left out.
func (f databaseFlags) checkExists() error {
	f, err := f.withDefaults()
	if err != nil || f.DatabaseURL != "" || localpg.Exists(f.DataDir) {
		return err
	}
	return fmt.Errorf("there is no wire in %s: give the --data-dir or --database-url that serve has", f.DataDir)
}

// withDatabase calls use with the database's URL. The wire's own Postgres runs at least that long.
func (f databaseFlags) withDatabase(ctx context.Context, use func(dsn string) error) error {
	f, err := f.withDefaults()
	if err != nil {
		return err
	}

	if f.DatabaseURL != "" {
		dsn := pg.SpellHosts(f.DatabaseURL)
		if err := store.Reach(ctx, dsn); err != nil {
			return fmt.Errorf("--database-url (or DATABASE_URL): %w", err)
		}
		return use(dsn)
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

func (f existingDatabaseFlags) withExistingStore(ctx context.Context, use func(*store.Store) error) error {
	return f.withStore(ctx, store.Config{}, use)
}

// withStoreToAddTo is withStore for a command that may come before the first serve. It says when it makes a new wire,
// since what it adds there is of no use on one that is served from elsewhere.
func (f databaseFlags) withStoreToAddTo(ctx context.Context, use func(*store.Store) error) error {
	f, err := f.withDefaults()
	if err != nil {
		return err
	}

	if f.checkExists() != nil {
		fmt.Fprintf(os.Stderr, "There is no wire in %s, so this makes a new one. "+
			"For one that is served already, give the --data-dir or --database-url that serve has.\n", f.DataDir)
	}
	return f.withStore(ctx, store.Config{}, use)
}
