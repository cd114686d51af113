package pg

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

// unknownSetting finds the name in Postgres's and PgBouncer's refusals of a setting. lib/pq sends them whatever it
// does not know in a URL.
const unknownSetting = `(?:unrecognized configuration parameter|unsupported startup parameter(?: in options)?:) ` +
	`"?([\w.]+)`

// ExplainConnecting adds what to look at to the error of a first connection.
func ExplainConnecting(err error) error {
	if name := regexp.MustCompile(unknownSetting).FindStringSubmatch(err.Error()); name != nil {
		return fmt.Errorf("%w: remove %s from the URL, since it is not supported here", err, name[1])
	}
	return fmt.Errorf("%w: check that Postgres is running, "+
		"and the URL's host, user, password, database and sslmode", err)
}

// Explain adds the fix to an error that comes from a lack of rights.
func Explain(err error) error {
	if pq.As(err, pqerror.InsufficientPrivilege, pqerror.InvalidSchemaName) == nil {
		return err
	}
	return fmt.Errorf("%w: the URL's user must be able to create tables, and must own the wire's. "+
		"Have the database's owner run GRANT USAGE, CREATE ON SCHEMA public TO that user, "+
		"or connect as the user that made the tables", err)
}

// CheckSessions refuses a pool that passes a server's connection from one client to another, as PgBouncer's
// transaction mode does. Settings, prepared statements and the migrations' lock all belong to a session.
func CheckSessions(ctx context.Context, db *sql.DB) error {
	const tries = 3 // a busy pool may hand out different connections by chance

	taken := map[int]bool{}
	for range tries {
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()

		var process int
		if err := conn.QueryRowContext(ctx, `SELECT pg_backend_pid()`).Scan(&process); err != nil {
			return err
		}
		if taken[process] {
			return errors.New("this address is a pool in transaction mode, which a wire cannot use: " +
				"set pool_mode = session, or give the database's direct address")
		}
		taken[process] = true
	}
	return nil
}
