package pg

import (
	"database/sql/driver"

	"github.com/lib/pq"
)

// NumberList lets a slice of numbers be scanned from an array column, and written to one.
type NumberList[T ~int64] struct{ Of *[]T }

// Scan implements sql.Scanner.
func (l NumberList[T]) Scan(source any) error {
	var array pq.Int64Array
	err := array.Scan(source)

	*l.Of = nil
	for _, n := range array {
		*l.Of = append(*l.Of, T(n))
	}
	return err
}

// Value implements driver.Valuer.
func (l NumberList[T]) Value() (driver.Value, error) { return Numbers(*l.Of).Value() }

// TextList is NumberList for strings.
type TextList[T ~string] struct{ Of *[]T }

// Scan implements sql.Scanner.
func (l TextList[T]) Scan(source any) error {
	var array pq.StringArray
	err := array.Scan(source)

	*l.Of = nil
	for _, s := range array {
		*l.Of = append(*l.Of, T(s))
	}
	return err
}

// Value implements driver.Valuer.
func (l TextList[T]) Value() (driver.Value, error) { return Texts(*l.Of).Value() }

// NumbersIn binds a slice of numbers to an array column.
func NumbersIn[T ~int64](slice *[]T) NumberList[T] { return NumberList[T]{slice} }

// TextsIn binds a slice of strings to an array column.
func TextsIn[T ~string](slice *[]T) TextList[T] { return TextList[T]{slice} }
