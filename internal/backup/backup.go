// Package backup copies a wire out of a database and into one, with Postgres's own programs.
package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"

	"agentgram/internal/localpg"
	"agentgram/store"
)

// Dump writes one consistent snapshot of the wire, without holding up its writers.
func Dump(ctx context.Context, dsn string, out io.Writer) error {
	if empty, err := store.Empty(ctx, dsn); err != nil {
		return err
	} else if empty {
		return errors.New("there is no wire in this database: give the --data-dir or --database-url that serve uses")
	}
	return run(ctx, dsn, nil, out, "pg_dump", "--format=custom")
}

// Restore loads a dump into an empty database, wholly or not at all.
func Restore(ctx context.Context, dsn string, in io.Reader) error {
	if empty, err := store.Empty(ctx, dsn); err != nil {
		return err
	} else if !empty {
		return errors.New("this database already has tables, and nothing was changed: restore into a new --data-dir or an empty database")
	}
	return run(ctx, dsn, in, nil, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges")
}

func run(ctx context.Context, dsn string, in io.Reader, out io.Writer, name string, args ...string) error {
	program, err := localpg.Program(ctx, dsn, name)
	if err != nil {
		return err
	}
	// Other users can read a command line, but not an environment.
	env := os.Environ()
	if u, err := url.Parse(dsn); err == nil && u.User != nil {
		if password, ok := u.User.Password(); ok {
			u.User = url.User(u.User.Username())
			dsn, env = u.String(), append(env, "PGPASSWORD="+password)
		}
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, program, append(args, "--no-password", "--dbname", dsn)...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = env, in, out, &complaints
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return nil
}
