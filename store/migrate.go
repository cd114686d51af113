package store

import (
	"context"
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

	var encoding string
	if err := db.QueryRowContext(ctx, `SHOW server_encoding`).Scan(&encoding); err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	if encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s: create it with ENCODING 'UTF8'", encoding)
	}

	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300)) // each second, for five minutes
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithSessionLocker(locker), goose.WithGoMigrations(digestRepos()))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", pg.Explain(err))
	}

	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the database's format: %w", err)
	}
	if stored > known {
		return fmt.Errorf("the database has format %d, and this agentgram knows formats up to %d: upgrade agentgram",
			stored, known)
	}
	return nil
}

// Empty reports whether a database has no tables.
func Empty(ctx context.Context, dsn string) (empty bool, err error) {
	db, err := pg.OpenPlain(ctx, dsn)
	if err != nil {
		return false, err
	}
	defer db.Close()

	const noTables = `SELECT NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = ANY (current_schemas(false)))`
	err = db.QueryRowContext(ctx, noTables).Scan(&empty)
	return empty, describe("connect to Postgres", err)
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
