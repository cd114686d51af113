package store

import (
	"strconv"
	"strings"

	"github.com/lib/pq"
)

// statement collects the arguments of one SQL statement while its text is put together.
type statement struct{ args []any }

// arg adds an argument and returns its placeholder.
func (s *statement) arg(value any) string {
	s.args = append(s.args, value)
	return "$" + strconv.Itoa(len(s.args))
}

// rows is a set of rows on its way to Postgres, as one array for each column.
type rows struct {
	columns string // "name type, name type"
	arrays  []array
}

func rowsOf[T any](items []T, columns string, row func(T) []any) *rows {
	r := &rows{columns: columns}
	for _, item := range items {
		r.add(row(item)...)
	}
	return r
}

func (r *rows) add(values ...any) {
	if r.arrays == nil {
		r.arrays = make([]array, 0, len(values))
		for column := range strings.SplitSeq(r.columns, ",") {
			name, kind, _ := strings.Cut(strings.TrimSpace(column), " ")
			r.arrays = append(r.arrays, newArray(name, kind))
		}
	}
	for i, value := range values {
		r.arrays[i].add(value)
	}
}

func (r *rows) empty() bool { return r.arrays == nil }

func (r *rows) names() []string {
	names := make([]string, len(r.arrays))
	for i := range r.arrays {
		names[i] = r.arrays[i].name
	}
	return names
}

// table adds the rows as arguments, and returns a FROM item called "given" that yields them.
func (s *statement) table(r *rows) string {
	outputs := make([]string, len(r.arrays))
	for i := range r.arrays {
		a := &r.arrays[i]
		outputs[i] = "unnest(" + s.arg(a.bytes()) + "::" + a.element + "[])::" + a.kind + " AS " + a.name
	}
	return "(SELECT " + strings.Join(outputs, ", ") + ") AS given"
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
