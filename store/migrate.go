package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"agentgram/store/pg"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrate applies what is missing, under a lock, so that instances may start at the same moment.
func migrate(ctx context.Context, dsn string) error {
	db, err := pg.OpenPlain(ctx, dsn)
	if err != nil {
		return err
	}
	defer db.Close()

	if err := checkSuitable(ctx, db); err != nil {
		return err
	}

	provider, err := newMigrator(db)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", pg.Explain(err))
	}
	return checkFormat(ctx, provider)
}

func newMigrator(db *sql.DB) (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300)) // each second, for five minutes
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithSessionLocker(locker), goose.WithGoMigrations(digestRepos()))
}

// checkFormat refuses a database that a newer agentgram has migrated.
func checkFormat(ctx context.Context, provider *goose.Provider) error {
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the database's format: %w", pg.Explain(err))
	}
	if stored > known {
		return fmt.Errorf("the database has format %d, and this agentgram knows formats up to %d: upgrade agentgram",
			stored, known)
	}
	return nil
}

// Reach checks that a database takes connections of the kind that a wire needs.
func Reach(ctx context.Context, dsn string) error {
	db, err := pg.OpenPlain(ctx, dsn)
	if err != nil {
		return err
	}
	defer db.Close()

	if err := db.PingContext(ctx); err != nil {
		return pg.ExplainConnecting(err)
	}
	return pg.CheckSessions(ctx, db)
}
