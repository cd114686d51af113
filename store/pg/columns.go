package pg

import "strings"

// Column ties a column of a table to a field of a value. A function that lists a value's columns
// serves for selecting, scanning and saving alike, so the three cannot disagree.
type Column struct {
	Name  string
	Type  string
	Field any // a pointer to the field
}

// Col makes a Column.
func Col(name, sqlType string, field any) Column { return Column{name, sqlType, field} }

// Columns are the columns of one value, in a fixed order.
type Columns []Column

// Select lists the columns for a SELECT from the table.
func (cs Columns) Select(table string) string {
	return cs.join(func(c Column) string { return table + "." + c.Name })
}

// SelectOrZero is Select for an outer join. A missing row gives zero values.
func (cs Columns) SelectOrZero(table string) string {
	return cs.join(func(c Column) string { return "coalesce(" + table + "." + c.Name + ", " + zeroOf(c.Type) + ")" })
}

// Fields returns the pointers to scan a row into.
func (cs Columns) Fields() []any {
	fields := make([]any, len(cs))
	for i, c := range cs {
		fields[i] = c.Field
	}
	return fields
}

func (cs Columns) join(text func(Column) string) string {
	texts := make([]string, len(cs))
	for i, c := range cs {
		texts[i] = text(c)
	}
	return strings.Join(texts, ", ")
}

func zeroOf(sqlType string) string {
	switch sqlType {
	case "text":
		return "''"
	case "boolean":
		return "false"
	case "timestamptz":
		return "'0001-01-01 00:00:00Z'"
	case "integer", "bigint":
		return "0"
	}
	return "'{}'"
}

// RowsBy makes one row of each item, from its columns.
func RowsBy[T any](items []T, columnsOf func(T) Columns) *Rows {
	var r Rows
	for _, item := range items {
		columns := columnsOf(item)
		if r.Empty() {
			r.Columns = columns.join(func(c Column) string { return c.Name + " " + c.Type })
		}
		r.Add(columns.Fields()...)
	}
	return &r
}
