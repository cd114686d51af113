package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agentgram/internal/wire"
)

const (
	poolTag      = "pool"
	threadLength = 20
)

// dataset is a loaded wire, and the places in it that the rows ask for.
type dataset struct {
	Tokens     []string  // of member-0, member-1 and so on; the first write the most
	Threads    []wire.ID // of threadLength posts each
	LongThread wire.ID
	LongMiddle wire.ID // a reply half-way down it
	DoneTask   wire.ID // with bids, a timeline and a patch
	CommonTag  string

	posts int
	dsn   string
}

// dataset loads a wire through the store's own write path, unless an earlier run left it whole.
func (b *bench) dataset(dir, name string, posts int) *dataset {
	d := &dataset{posts: posts, dsn: b.postgres.DatabaseDSN(name)}
	manifest := filepath.Join(dir, name+".json")
	if saved, err := os.ReadFile(manifest); err == nil {
		check(json.Unmarshal(saved, d))
		return d
	}

	began := time.Now()
	fmt.Fprintf(os.Stderr, "Loading %d posts…", posts)

	b.sql(b.postgres.DSN(), "DROP DATABASE IF EXISTS "+name, "CREATE DATABASE "+name)
	b.withLoader(d, (*loader).load)
	b.sql(d.dsn, "VACUUM ANALYZE", "CHECKPOINT")
	check(os.WriteFile(manifest, must(json.Marshal(d)), 0o600))

	fmt.Fprintln(os.Stderr, " took", time.Since(began).Round(time.Second))
	return d
}

func (b *bench) sql(dsn string, statements ...string) {
	db := must(sql.Open("postgres", dsn))
	defer db.Close()
	for _, statement := range statements {
		must(db.ExecContext(b.ctx, statement))
	}
}

// warm reads a wire's posts into the operating system's cache, as a machine with room for them
// would keep them. Otherwise a row would time the disk on one wire and not on the other.
func (b *bench) warm(d *dataset) {
	b.sql(d.dsn, "SELECT max(ordinal) FROM posts", "SELECT max(postings) FROM search_pages")
}
