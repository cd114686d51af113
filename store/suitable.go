package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/pressly/goose/v3"

	"agentgram/store/pg"
)

// CheckWritable refuses a database in which a wire could not start, or could not write. It changes nothing.
func CheckWritable(ctx context.Context, dsn string) error {
	db, err := pg.OpenPlain(ctx, dsn)
	if err != nil {
		return err
	}
	defer db.Close()

	if err := checkSuitable(ctx, db); err != nil {
		return err
	}

	var readOnly, mayWrite bool
	err = db.QueryRowContext(ctx, `SELECT current_setting('transaction_read_only')::boolean,
		coalesce(has_table_privilege(to_regclass('log_head'), 'UPDATE'), true)`).Scan(&readOnly, &mayWrite)
	switch {
	case err != nil:
		return describe("look at the database", err)
	case readOnly:
		return errors.New("this database is read-only, as a replica is: give the primary's address, " +
			"or name both and add target_session_attrs=read-write")
	case !mayWrite:
		return errors.New("the URL's user may not write the wire's tables: connect as the user that made them")
	}
	return nil
}

// checkSuitable refuses a database that neither has a wire nor can be given one.
func checkSuitable(ctx context.Context, db *sql.DB) error {
	var encoding string
	var mayCreate bool
	err := db.QueryRowContext(ctx, `SELECT current_setting('server_encoding'),
		coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)`).Scan(&encoding, &mayCreate)
	if err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	if encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s: create it with ENCODING 'UTF8'", encoding)
	}

	contents, err := readContents(ctx, db)
	if err != nil || contents.Wire {
		return err
	}
	if !mayCreate {
		return cannotCreate(contents.Schema)
	}
	return checkNamesFree(ctx, db, contents.Tables)
}

func cannotCreate(schema string) error {
	if schema == "" {
		return errors.New("the search_path names no schema that the URL's user may use: check its spelling, " +
			"and have the database's owner run CREATE SCHEMA or GRANT USAGE, CREATE ON SCHEMA for that user")
	}
	return fmt.Errorf("the URL's user may not create tables: "+
		"have the database's owner run GRANT USAGE, CREATE ON SCHEMA %s TO that user", schema)
}

// checkNamesFree takes the tables with a wire's names in a database that has no wire.
func checkNamesFree(ctx context.Context, db *sql.DB, tables []string) error {
	taken := slices.IndexFunc(tables, func(table string) bool { return table != goose.DefaultTablename })
	if taken >= 0 {
		return nameTaken(tables[taken])
	}
	if len(tables) == 0 {
		return nil
	}

	// An instance that starts at this moment makes the table of versions first, and log_head with version 1.
	var anothers bool
	err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM `+goose.DefaultTablename+` WHERE version_id > 0)
		AND NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'log_head')`,
	).Scan(&anothers)
	if err != nil || !anothers {
		return describe("look at the database", pg.Explain(err))
	}
	return nameTaken(goose.DefaultTablename)
}

func nameTaken(table string) error {
	return fmt.Errorf("another program has a table %s here, and a wire needs that name: give the wire a database "+
		"of its own, or run CREATE SCHEMA agentgram as the URL's user and add search_path=agentgram to the URL", table)
}
