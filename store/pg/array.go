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
	name, kind string
	element    string // kind, or text for a column of arrays, which cannot nest unevenly
	count      uint32
	encoded    []byte
}

// The header holds the dimensions, a flag, the elements' type, their count and the first index.
const arrayHeader = 5 * 4

func newArray(name, kind string) array {
	a := array{name: name, kind: kind, element: kind, encoded: make([]byte, arrayHeader, 128)}
	if strings.HasSuffix(kind, "[]") {
		a.element = "text"
	}
	return a
}

func (a *array) add(value any) {
	a.count++
	switch v := value.(type) {
	case time.Time:
		const postgresEpoch = 946_684_800_000_000 // 2000-01-01, in Unix microseconds
		a.addNumber(8, v.UnixMicro()-postgresEpoch)
	case bool:
		if a.addNumber(1, 0); v {
			a.encoded[len(a.encoded)-1] = 1
		}
	case driver.Valuer:
		literal, _ := v.Value() // texts and numbers never fail
		a.addText(literal.(string))
	default:
		a.addByKind(reflect.Indirect(reflect.ValueOf(value)))
	}
}

func (a *array) addByKind(v reflect.Value) {
	switch {
	case !v.IsValid():
		const null = 1<<32 - 1
		a.encoded = binary.BigEndian.AppendUint32(a.encoded, null)
	case a.element == "text" || a.element == "bytea":
		a.addText(v.String())
	case a.element == "integer":
		a.addNumber(4, v.Int())
	default:
		a.addNumber(8, v.Int())
	}
}

func (a *array) addText(text string) {
	a.encoded = append(binary.BigEndian.AppendUint32(a.encoded, uint32(len(text))), text...)
}

func (a *array) addNumber(size uint32, n int64) {
	var wide [8]byte
	binary.BigEndian.PutUint64(wide[:], uint64(n))
	a.encoded = append(binary.BigEndian.AppendUint32(a.encoded, size), wide[8-size:]...)
}

func (a *array) bytes() []byte {
	element := map[string]oid.Oid{
		"bigint": oid.T_int8, "integer": oid.T_int4, "boolean": oid.T_bool, "timestamptz": oid.T_timestamptz, "text": oid.T_text, "bytea": oid.T_bytea,
	}[a.element]
	for i, field := range [...]uint32{1, 0, uint32(element), a.count, 1} {
		binary.BigEndian.PutUint32(a.encoded[4*i:], field)
	}
	return a.encoded
}
