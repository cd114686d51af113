package pg

import (
	"database/sql/driver"
	"fmt"
	"reflect"

	"github.com/segmentio/encoding/json"
)

// JSON lets a struct be scanned from a jsonb column, and written to one.
type JSON[T any] struct{ Of *T }

// JSONIn binds a struct to a jsonb column.
func JSONIn[T any](value *T) JSON[T] { return JSON[T]{value} }

// Most values are empty, and spare the work of a decoder or an encoder.
const emptyObject = "{}"

// Scan implements sql.Scanner.
func (j JSON[T]) Scan(source any) error {
	text, ok := source.([]byte)
	if !ok {
		return fmt.Errorf("a jsonb column gave a %T", source)
	}
	if string(text) == emptyObject {
		return nil
	}
	return json.Unmarshal(text, j.Of)
}

// Value implements driver.Valuer.
func (j JSON[T]) Value() (driver.Value, error) {
	if reflect.ValueOf(j.Of).Elem().IsZero() {
		return emptyObject, nil
	}
	text, err := json.Marshal(j.Of)
	return string(text), err
}
