package pg

import (
	"database/sql"
	"strconv"
	"strings"
)

// Batch gathers changes to many tables into one statement, with a WITH clause for each set of rows.
// No two clauses may touch the same row.
type Batch struct {
	Statement
	clauses []string
}

// Clause adds a statement about the rows, unless there are none. Its text gets them as a FROM item.
func (b *Batch) Clause(r *Rows, text func(given string) string) {
	if r.Empty() {
		return
	}
	name := "part" + strconv.Itoa(len(b.clauses))
	b.clauses = append(b.clauses, name+" AS ("+text(b.tableWhere(r, " WHERE EXISTS (SELECT FROM guard)"))+")")
}

// Insert adds rows to a table.
func (b *Batch) Insert(table string, r *Rows) { b.InsertOr(table, r, "") }

// InsertOr is Insert with an ON CONFLICT clause.
func (b *Batch) InsertOr(table string, r *Rows, onConflict string) {
	b.Clause(r, func(given string) string {
		return "INSERT INTO " + table + " " + list(r.names()) + " SELECT * FROM " + given + " " + onConflict
	})
}

// Upsert inserts rows or replaces them. The first keyColumns columns are the table's key.
func (b *Batch) Upsert(table string, keyColumns int, r *Rows) {
	if r.Empty() {
		return
	}
	key := r.names()[:keyColumns]
	rest := r.names()[keyColumns:]
	b.InsertOr(table, r, "ON CONFLICT "+list(key)+" DO UPDATE SET "+list(rest)+" = "+rowOf("excluded", rest))
}

// Update changes rows. The first column is the table's key.
func (b *Batch) Update(table string, r *Rows) {
	b.Clause(r, func(given string) string {
		key := r.names()[0]
		rest := r.names()[1:]
		return "UPDATE " + table + " old SET " + list(rest) + " = " + rowOf("given", rest) +
			" FROM " + given + " WHERE old." + key + " = given." + key
	})
}

// Delete removes the rows of a table that match one of these in every column.
func (b *Batch) Delete(table string, r *Rows) {
	b.Clause(r, func(given string) string {
		match := rowOf("old", r.names()) + " = " + rowOf("given", r.names())
		return "DELETE FROM " + table + " old USING " + given + " WHERE " + match
	})
}

// Empty reports whether the batch would change nothing.
func (b *Batch) Empty() bool { return len(b.clauses) == 0 }

// RunIf runs guard, and in the same statement all the clauses if guard returns a row. It reports whether it did.
func (b *Batch) RunIf(t *Transactor, guard string) (ran bool, err error) {
	clauses := append([]string{"guard AS (" + guard + ")"}, b.clauses...)
	scan := func(*sql.Rows) error {
		ran = true
		return nil
	}

	err = t.Each(scan, "WITH "+strings.Join(clauses, ",\n")+"\nSELECT FROM guard", b.Args...)
	return ran, err
}

func list(names []string) string { return "(" + strings.Join(names, ", ") + ")" }

func rowOf(table string, names []string) string {
	return "ROW(" + table + "." + strings.Join(names, ", "+table+".") + ")"
}
