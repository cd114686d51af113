package backup

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"agentgram/internal/server/localpg"
)

// These read the table of contents that pg_restore --list prints.
var (
	madeBy     = regexp.MustCompile(`Dumped by pg_dump version: (\d+)`)
	wireSchema = regexp.MustCompile(`(?m)^\d+; \d+ \d+ TABLE (\S+) log_head `)
)

// checkFits refuses a database that cannot take the backup: an older Postgres, or one with the tables in another schema.
func (c Checked) checkFits(ctx context.Context, dsn, schema string) error {
	major, err := localpg.Major(ctx, dsn)
	if err != nil {
		return err
	}

	var contents strings.Builder
	err = run(ctx, dsn, c.reader(), &contents, "pg_restore", "--list")
	tooNew := err != nil && strings.Contains(err.Error(), "unsupported version")
	if version := madeBy.FindStringSubmatch(contents.String()); version != nil {
		made, _ := strconv.Atoi(version[1])
		tooNew = made > major
	}
	if tooNew {
		return fmt.Errorf("a newer Postgres wrote this backup, and Postgres %d cannot load it; nothing was changed: "+
			"restore into a Postgres at least as new as the one that it came from", major)
	}
	if err != nil {
		return err
	}

	if stored := wireSchema.FindStringSubmatch(contents.String()); stored != nil && stored[1] != schema {
		return fmt.Errorf("this backup has its tables in the schema %[1]s; nothing was changed: "+
			"see that the database has that schema, and add search_path=%[1]s to --database-url", stored[1])
	}
	return nil
}

// reader reads the dump from its start.
func (c Checked) reader() io.Reader { return io.NewSectionReader(c.dump, 0, c.dump.Size()) }
