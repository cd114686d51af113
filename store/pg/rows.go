package pg

import (
	"strconv"
	"strings"

	"github.com/lib/pq"
)

// statement collects the arguments of one SQL statement while its text is put together.
type Statement struct{ Args []any }

// arg adds an argument and returns its placeholder.
func (s *Statement) Arg(value any) string {
	s.Args = append(s.Args, value)
	return "$" + strconv.Itoa(len(s.Args))
}

// rows is a set of rows on its way to Postgres, as one array for each column.
type Rows struct {
	Columns string // "name type, name type"
	arrays  []array
}

func RowsOf[T any](items []T, columns string, row func(T) []any) *Rows {
	r := &Rows{Columns: columns}
	for _, item := range items {
		r.Add(row(item)...)
	}
	return r
}

func (r *Rows) Add(values ...any) {
	if r.arrays == nil {
		r.arrays = make([]array, 0, len(values))
		for column := range strings.SplitSeq(r.Columns, ",") {
			name, kind, _ := strings.Cut(strings.TrimSpace(column), " ")
			r.arrays = append(r.arrays, newArray(name, kind))
		}
	}
	for i, value := range values {
		r.arrays[i].add(value)
	}
}

func (r *Rows) Empty() bool { return r.arrays == nil }

func (r *Rows) Names() []string {
	names := make([]string, len(r.arrays))
	for i := range r.arrays {
		names[i] = r.arrays[i].name
	}
	return names
}

// table adds the rows as arguments, and returns a FROM item called "given" that yields them.
func (s *Statement) Table(r *Rows) string {
	outputs := make([]string, len(r.arrays))
	for i := range r.arrays {
		a := &r.arrays[i]
		outputs[i] = "unnest(" + s.Arg(a.bytes()) + "::" + a.element + "[])::" + a.kind + " AS " + a.name
	}
	return "(SELECT " + strings.Join(outputs, ", ") + ") AS given"
}

// texts and numbers are array values that are never NULL.
func Texts(values []string) pq.StringArray { return append(pq.StringArray{}, values...) }

func Numbers[T ~int64](values []T) pq.Int64Array {
	array := make(pq.Int64Array, len(values))
	for i, value := range values {
		array[i] = int64(value)
	}
	return array
}

func FromNumbers[T ~int64](array pq.Int64Array) []T {
	values := make([]T, len(array))
	for i, value := range array {
		values[i] = T(value)
	}
	return values
}
