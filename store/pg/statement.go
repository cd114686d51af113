package pg

import (
	"strconv"
	"strings"

	"github.com/lib/pq"
)

// Statement collects the arguments of one SQL statement while its text is put together.
type Statement struct{ Args []any }

// Arg adds an argument and returns its placeholder.
func (s *Statement) Arg(value any) string {
	s.Args = append(s.Args, value)
	return "$" + strconv.Itoa(len(s.Args))
}

// Table adds the rows as arguments, and returns a FROM item called "given" that yields them.
func (s *Statement) Table(r *Rows) string { return s.tableWhere(r, "") }

func (s *Statement) tableWhere(r *Rows, where string) string {
	outputs := make([]string, len(r.arrays))
	for i := range r.arrays {
		a := &r.arrays[i]
		outputs[i] = "unnest(" + s.Arg(a.bytes()) + "::" + a.element + "[])::" + a.sqlType + " AS " + a.name
	}
	return "(SELECT " + strings.Join(outputs, ", ") + where + ") AS given"
}

// Rows is a set of rows on its way to Postgres, as one array for each column.
type Rows struct {
	Columns string // "name type, name type"
	arrays  []array
}

// RowsOf makes one row of each item.
func RowsOf[T any](items []T, columns string, row func(T) []any) *Rows {
	r := &Rows{Columns: columns}
	for _, item := range items {
		r.Add(row(item)...)
	}
	return r
}

// Add appends a row, which has one value for each column.
func (r *Rows) Add(values ...any) {
	if r.Empty() {
		r.arrays = make([]array, 0, len(values))
		for column := range strings.SplitSeq(r.Columns, ",") {
			name, sqlType, _ := strings.Cut(strings.TrimSpace(column), " ")
			r.arrays = append(r.arrays, newArray(name, sqlType))
		}
	}

	for i, value := range values {
		r.arrays[i].add(value)
	}
}

// Empty reports whether no row was added.
func (r *Rows) Empty() bool { return r.arrays == nil }

func (r *Rows) names() []string {
	names := make([]string, len(r.arrays))
	for i := range r.arrays {
		names[i] = r.arrays[i].name
	}
	return names
}

// Texts is an array argument that is never NULL.
func Texts[T ~string](values []T) pq.StringArray {
	array := make(pq.StringArray, len(values))
	for i, value := range values {
		array[i] = string(value)
	}
	return array
}

// Numbers is an array argument that is never NULL.
func Numbers[T ~int64](values []T) pq.Int64Array {
	array := make(pq.Int64Array, len(values))
	for i, value := range values {
		array[i] = int64(value)
	}
	return array
}
