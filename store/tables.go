package store

import (
	"context"
	"database/sql"
	"io/fs"
	"regexp"

	"github.com/lib/pq"
	"github.com/pressly/goose/v3"

	"agentgram/store/pg"
)

// Contents is what a database holds of a wire. It may hold other programs' tables too.
type Contents struct {
	Schema string   // in which the URL's user finds and makes tables
	Tables []string // those there that have the name of a wire's table or view
	Wire   bool     // they are a wire's, and not another program's of the same name
}

// tableNames lists every table and view that a migration makes.
func tableNames() ([]string, error) {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return nil, err
	}

	madeByMigration := regexp.MustCompile(`(?m)^CREATE (?:TABLE|VIEW) (\w+)`)
	names := []string{goose.DefaultTablename}
	for _, file := range files {
		text, err := migrations.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, match := range madeByMigration.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names, nil
}

// Inspect looks at a database without changing it. It refuses a newer format, whose tables it would not know.
func Inspect(ctx context.Context, dsn string) (Contents, error) {
	db, err := pg.OpenPlain(ctx, dsn)
	if err != nil {
		return Contents{}, err
	}
	defer db.Close()

	contents, err := readContents(ctx, db)
	if err != nil || !contents.Wire {
		return contents, err
	}

	provider, err := newMigrator(db)
	if err != nil {
		return contents, err
	}
	return contents, checkFormat(ctx, provider)
}

func readContents(ctx context.Context, db *sql.DB) (Contents, error) {
	names, err := tableNames()
	if err != nil {
		return Contents{}, err
	}

	var c Contents
	err = db.QueryRowContext(ctx, `
		SELECT coalesce(current_schema(), ''), coalesce(array_agg(relname::text), '{}'),
			coalesce(bool_or(relname = 'log_head'), false)
		FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname = current_schema() AND relkind IN ('r', 'v') AND relname = ANY ($1)`,
		pq.Array(names)).Scan(&c.Schema, pq.Array(&c.Tables), &c.Wire)
	return c, describe("look at the database", err)
}

// UseSchema makes a schema, and has the URL's user find and make tables there from its next connection on.
func UseSchema(ctx context.Context, dsn, schema string) error {
	db, err := pg.OpenPlain(ctx, dsn)
	if err != nil {
		return err
	}
	defer db.Close()

	name := pq.QuoteIdentifier(schema)
	_, err = db.ExecContext(ctx, `CREATE SCHEMA IF NOT EXISTS `+name+`;
		ALTER ROLE CURRENT_USER SET search_path = `+name)
	return describe("make the schema "+schema, err)
}
