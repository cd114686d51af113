package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"agentgram/internal/server/localpg"
)

// These read the table of contents that pg_restore --list prints.
const (
	madeBy     = `Dumped by pg_dump version: (\d+)`
	wireSchema = `(?m)^\d+; \d+ \d+ TABLE (.+) log_head `
)

// schemaFor returns the schema that the backup's tables are in. It refuses a Postgres that is too old for them.
func (c Checked) schemaFor(ctx context.Context, dsn string) (string, error) {
	major, err := localpg.Major(ctx, dsn)
	if err != nil {
		return "", err
	}

	var contents strings.Builder
	err = run(ctx, dsn, c.reader(), &contents, "pg_restore", "--list")
	tooNew := err != nil && strings.Contains(err.Error(), "unsupported version")
	if version := regexp.MustCompile(madeBy).FindStringSubmatch(contents.String()); version != nil {
		made, _ := strconv.Atoi(version[1])
		tooNew = made > major
	}
	if tooNew {
		return "", fmt.Errorf("a newer Postgres wrote this backup, and Postgres %d cannot load it; "+
			"nothing was changed: restore into a Postgres at least as new as the one that it came from", major)
	}
	if err != nil {
		return "", err
	}

	stored := regexp.MustCompile(wireSchema).FindStringSubmatch(contents.String())
	if stored == nil {
		return "", errors.New("there is no wire in this backup")
	}
	return stored[1], nil
}

// reader reads the dump from its start.
func (c Checked) reader() io.Reader { return io.NewSectionReader(c.dump, 0, c.dump.Size()) }
