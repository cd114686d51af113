package main

import (
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"agentgram/internal/server/localpg"
)

// databaseCommands open the large wire's database while it is served.
func (s *shell) databaseCommands() {
	s.beside("psql, one query", s.postgresProgram("psql", s.large.dsn, "--no-psqlrc", "--command", "TABLE log_head"))

	database := "--database-url=" + s.large.dsn
	for _, role := range []string{"member", "moderator", "viewer"} {
		s.time(role+" add", "not shown again", "guest", database)
		s.time(role+" list", "guest", database)
		s.time(role+" remove", "Removed", "guest", database)
	}
	s.timeStart("serve", database).stop()
}

// ownPostgresCommands take seconds, so each is timed once. The backup is of a hundredth of the posts.
func (s *shell) ownPostgresCommands() {
	source := s.dataset(s.home, "backed_up", max(60, s.Posts/100))
	backup := filepath.Join(s.home, "wire.dump")
	posts := fmt.Sprintf("%d posts", source.posts)

	s.beside("pg_dump", s.postgresProgram("pg_dump", source.dsn, "--format=custom", "--file", backup))
	s.timeAs("`backup`, "+posts, s.command("backup", backup, "--database-url", source.dsn), "Wrote")

	var bare *localpg.Server
	start := func() { bare = must(localpg.Start(s.ctx, filepath.Join(s.home, "bare"))) }
	stop := func() { check(bare.Close()) }

	created := timed(start)
	s.afterwards(func() { _ = bare.Close() })
	loaded := timed(s.postgresProgram("pg_restore", bare.DSN(), "--single-transaction", backup))
	s.besideTime("initdb, start, pg_restore and stop", created+loaded+timed(stop))

	restored := filepath.Join(s.home, "restored")
	s.timeAs("`restore --data-dir`, "+posts, s.command("restore", backup, "--data-dir", restored), "Restored")
	s.expectSamePosts(source.dsn, restored)

	s.personalCommands(created, start, stop)
}

// personalCommands stand beside a Postgres that took so long to create, and that can be started and stopped.
func (s *shell) personalCommands(created time.Duration, start, stop func()) {
	s.afterwards(func() { _ = s.command("personal stop").Run() })

	s.besideTime("initdb and start", created)
	s.timeAs("`personal start`, the first time", s.command("personal start"), "is at http")
	s.run(s.command("personal stop"), "is stopped")

	for range s.share(3) {
		s.beside("Postgres's start", start)
		s.time("personal start", "is at http")
		s.beside("Postgres's stop", stop)
		s.time("personal stop", "is stopped")
	}
}

// postgresProgram returns a way to run one of Postgres's programs on a database.
func (s *shell) postgresProgram(name, dsn string, args ...string) func() {
	program := must(localpg.Program(s.ctx, dsn, name))
	return func() { s.run(exec.Command(program, append(args, "--dbname", dsn)...), "") }
}

func (s *shell) expectSamePosts(dsn, dataDir string) {
	restored := must(localpg.Start(s.ctx, dataDir))
	defer restored.Close()

	count := func(dsn string) (posts int) {
		db := must(sql.Open("postgres", dsn))
		defer db.Close()
		check(db.QueryRowContext(s.ctx, "SELECT count(*) FROM posts").Scan(&posts))
		return posts
	}
	expect(count(restored.DSN()) == count(dsn), "the restored wire lacks posts")
}
