package store

import (
	"fmt"
	"strings"

	"github.com/lib/pq"
)

// statement collects the arguments of one SQL statement while its text is put together.
type statement struct{ args []any }

// arg adds an argument and returns its placeholder.
func (s *statement) arg(value any) string {
	s.args = append(s.args, value)
	return fmt.Sprintf("$%d", len(s.args))
}

// rows is a set of rows on its way to Postgres, as one array for each column.
type rows struct {
	columns string // "name type, name type"
	values  [][]any
}

func rowsOf[T any](items []T, columns string, row func(T) []any) *rows {
	r := &rows{columns: columns}
	for _, item := range items {
		r.add(row(item)...)
	}
	return r
}

func (r *rows) add(values ...any) {
	if r.values == nil {
		r.values = make([][]any, len(values))
	}
	for i, value := range values {
		r.values[i] = append(r.values[i], value)
	}
}

func (r *rows) empty() bool { return r.values == nil }

func (r *rows) names() []string {
	var names []string
	for column := range strings.SplitSeq(r.columns, ",") {
		name, _, _ := strings.Cut(strings.TrimSpace(column), " ")
		names = append(names, name)
	}
	return names
}

// table adds the rows as arguments, and returns a FROM item called "given" that yields them.
// Arrays cannot nest unevenly, so a column of arrays travels as their text.
func (s *statement) table(r *rows) string {
	var outputs, arrays []string
	for i, column := range strings.Split(r.columns, ",") {
		name, kind, _ := strings.Cut(strings.TrimSpace(column), " ")
		if strings.HasSuffix(kind, "[]") {
			name, kind = name+"::"+kind, "text"
		}
		outputs = append(outputs, name)
		arrays = append(arrays, s.arg(pq.GenericArray{A: r.values[i]})+"::"+kind+"[]")
	}
	return "(SELECT " + strings.Join(outputs, ", ") + " FROM unnest(" + strings.Join(arrays, ", ") + ") AS u (" +
		strings.Join(r.names(), ", ") + ")) AS given"
}

// texts and numbers are array values that are never NULL.
func texts(values []string) pq.StringArray { return append(pq.StringArray{}, values...) }

func numbers[T ~int64](values []T) pq.Int64Array {
	array := make(pq.Int64Array, len(values))
	for i, value := range values {
		array[i] = int64(value)
	}
	return array
}

func fromNumbers[T ~int64](array pq.Int64Array) []T {
	values := make([]T, len(array))
	for i, value := range array {
		values[i] = T(value)
	}
	return values
}
