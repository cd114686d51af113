package store

import (
	"context"
	"fmt"
	"strings"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// restoreMark is a table with no columns. While it exists, the log has still to leap past what the backup lacks.
const restoreMark = "agentgram_restored"

// Restoring calls load to fill a database from a backup. The database is marked first, so that no crash can leave a
// restored wire that gives out its lost ids again.
func Restoring(ctx context.Context, dsn string, load func() error) error {
	db, err := pg.OpenPlain(ctx, dsn)
	if err != nil {
		return err
	}
	defer db.Close()

	if _, err := db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS `+restoreMark+` ()`); err != nil {
		return fmt.Errorf("prepare the database: %w", pg.Explain(err))
	}
	if err := load(); err != nil {
		// The mark stays if the backup may have been loaded all the same.
		_, _ = db.ExecContext(ctx, `DO $$ BEGIN
			IF to_regclass('log_head') IS NULL THEN DROP TABLE `+restoreMark+`; END IF; END $$`)
		return err
	}

	// A backup has no statistics, and a plan that is made without them may read a whole table. If this fails, the
	// wire is whole all the same, and Postgres gathers them by itself in time.
	if contents, err := readContents(ctx, db); err == nil && contents.Wire {
		_, _ = db.ExecContext(ctx, `ANALYZE `+strings.Join(contents.Tables, ", "))
	}
	return nil
}

// finishRestore leaps, if this is the first use of a restored database.
func (s *Store) finishRestore(ctx context.Context) error {
	// The head is read first, so that of instances that start together only one leaps.
	head, err := s.Head(ctx)
	if err != nil {
		return err
	}

	var restored bool
	err = s.reads.Get(ctx, &restored, `SELECT to_regclass($1) IS NOT NULL`, restoreMark)
	if err != nil || !restored {
		return describe("look for a restore", err)
	}

	if err := s.Do(ctx, wire.Leap{Seen: head}); err != nil {
		return err
	}
	_, err = s.reads.Exec(ctx, `DROP TABLE IF EXISTS `+restoreMark)
	return describe("finish a restore", err)
}
