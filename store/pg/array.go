package pg

import (
	"database/sql/driver"
	"encoding/binary"
	"reflect"
	"strings"
	"time"

	"github.com/lib/pq/oid"
)

// array is a column of values in Postgres's binary form. lib/pq has only the text form, in which
// both sides would escape and scan every byte of every post while the log is locked.
type array struct {
	name    string
	sqlType string
	element string // sqlType, or text for JSON and for arrays, which cannot nest unevenly
	count   uint32
	encoded []byte
}

const (
	// The header holds the dimensions, a flag, the elements' type, their count and the first index.
	arrayHeaderBytes = 5 * 4
	// nullLength stands for NULL where an element's length would be.
	nullLength = 1<<32 - 1
	// postgresEpoch is 2000-01-01, in Unix microseconds.
	postgresEpoch = 946_684_800_000_000
)

func newArray(name, sqlType string) array {
	a := array{name: name, sqlType: sqlType, element: sqlType, encoded: make([]byte, arrayHeaderBytes, 128)}
	if strings.HasSuffix(sqlType, "[]") || sqlType == "jsonb" {
		a.element = "text"
	}
	return a
}

// add appends a value, or what it points to. A nil pointer is NULL.
func (a *array) add(value any) {
	a.count++
	if valuer, ok := value.(driver.Valuer); ok {
		literal, _ := valuer.Value() // arrays and plain structs never fail
		a.addText(literal.(string))
		return
	}

	v := reflect.Indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		a.encoded = binary.BigEndian.AppendUint32(a.encoded, nullLength)
		return
	}

	switch a.element {
	case "text", "bytea":
		a.addText(v.String())
	case "boolean":
		a.addBool(v.Bool())
	case "integer":
		a.addNumber(4, v.Int())
	case "timestamptz":
		at, _ := reflect.TypeAssert[time.Time](v)
		a.addNumber(8, at.UnixMicro()-postgresEpoch)
	default:
		a.addNumber(8, v.Int())
	}
}

func (a *array) addText(text string) {
	a.encoded = binary.BigEndian.AppendUint32(a.encoded, uint32(len(text)))
	a.encoded = append(a.encoded, text...)
}

func (a *array) addBool(b bool) {
	var n int64
	if b {
		n = 1
	}
	a.addNumber(1, n)
}

// addNumber appends the low size bytes of n.
func (a *array) addNumber(size uint32, n int64) {
	var wide [8]byte
	binary.BigEndian.PutUint64(wide[:], uint64(n))

	a.encoded = binary.BigEndian.AppendUint32(a.encoded, size)
	a.encoded = append(a.encoded, wide[8-size:]...)
}

// bytes fills in the header, and returns the whole array.
func (a *array) bytes() []byte {
	for i, field := range [...]uint32{1, 0, uint32(elementOID(a.element)), a.count, 1} {
		binary.BigEndian.PutUint32(a.encoded[4*i:], field)
	}
	return a.encoded
}

func elementOID(element string) oid.Oid {
	switch element {
	case "text":
		return oid.T_text
	case "bytea":
		return oid.T_bytea
	case "boolean":
		return oid.T_bool
	case "integer":
		return oid.T_int4
	case "timestamptz":
		return oid.T_timestamptz
	}
	return oid.T_int8
}
