// Package backup copies a wire out of a database and into one, with Postgres's own programs.
package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"

	"github.com/lib/pq"

	"agentgram/store"
)

// seal ends a backup. Postgres's format checks its rows but not its definitions, and pg_restore
// stops reading before the seal, so the file is still a dump like any other.
func seal(sum hash.Hash) []byte { return fmt.Appendf(nil, "\nagentgram sha256 %x\n", sum.Sum(nil)) }

// Dump writes one consistent snapshot of the wire, without holding up its writers. It leaves out whatever
// else the database holds.
func Dump(ctx context.Context, dsn string, out io.Writer) error {
	contents, err := store.Inspect(ctx, dsn)
	if err != nil {
		return err
	}
	if !contents.Wire {
		return errors.New("there is no wire in this database: give the --data-dir or --database-url that serve uses")
	}

	args := []string{"--format=custom"}
	for _, table := range contents.Tables {
		args = append(args, "--table="+pq.QuoteIdentifier(contents.Schema)+"."+table)
	}

	sum := sha256.New()
	if err := run(ctx, dsn, nil, io.MultiWriter(out, sum), "pg_dump", args...); err != nil {
		return err
	}
	_, err = out.Write(seal(sum))
	return err
}

// Checked is a backup that is as Dump wrote it.
type Checked struct{ dump *io.SectionReader }

// Check reads a whole backup, and refuses one that is damaged.
func Check(file *os.File) (Checked, error) {
	info, err := file.Stat()
	if err != nil {
		return Checked{}, err
	}
	if !info.Mode().IsRegular() {
		return Checked{}, fmt.Errorf("%s is not a plain file: give the path of a file that backup wrote", file.Name())
	}

	sum := sha256.New()
	size := info.Size() - int64(len(seal(sum)))
	if _, err := io.CopyN(sum, file, size); err != nil {
		return Checked{}, err
	}
	rest, err := io.ReadAll(file)
	if err != nil {
		return Checked{}, err
	}

	if !bytes.Equal(rest, seal(sum)) {
		return Checked{}, fmt.Errorf("%s is damaged or cut short, or agentgram backup did not write it; "+
			"nothing was changed: use another copy", file.Name())
	}
	return Checked{io.NewSectionReader(file, 0, size)}, nil
}

// Restore loads the backup into a database that has no wire, wholly or not at all.
func (c Checked) Restore(ctx context.Context, dsn string) error {
	return c.restore(ctx, dsn, refuseSchema)
}

// RestoreWithSchema also has the database use the schema that the backup's tables are in. It is for the wire's own
// Postgres, which has no URL to put a search_path in.
func (c Checked) RestoreWithSchema(ctx context.Context, dsn string) error {
	return c.restore(ctx, dsn, store.UseSchema)
}

func refuseSchema(_ context.Context, _, schema string) error {
	return fmt.Errorf("this backup has its tables in the schema %[1]s; nothing was changed: "+
		"see that the database has that schema, and add search_path=%[1]s to --database-url", schema)
}

// schemaRule decides what happens when the backup's tables are in another schema than the database uses.
type schemaRule func(ctx context.Context, dsn, schema string) error

func (c Checked) restore(ctx context.Context, dsn string, onOtherSchema schemaRule) error {
	if err := store.CheckWritable(ctx, dsn); err != nil {
		return err
	}
	contents, err := store.Inspect(ctx, dsn)
	if err != nil {
		return err
	}
	if len(contents.Tables) > 0 {
		return fmt.Errorf("this database already has tables of a wire, such as %s, and nothing was changed: "+
			"restore into a new --data-dir or an empty database", contents.Tables[0])
	}

	schema, err := c.schemaFor(ctx, dsn)
	if err != nil {
		return err
	}
	if schema != contents.Schema {
		if err := onOtherSchema(ctx, dsn, schema); err != nil {
			return err
		}
	}

	return store.Restoring(ctx, dsn, func() error {
		return run(ctx, dsn, c.reader(), nil, "pg_restore",
			"--single-transaction", "--no-owner", "--no-privileges", "--schema="+schema)
	})
}
