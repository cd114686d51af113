package protocol

import (
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/wire"
)

// A value that was read from a file can start with a byte order mark.
const byteOrderMark = "\ufeff"

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// scalar returns a string's content, or any other value as it is written. It is not ok for a list or an object.
func scalar(value json.RawMessage) (text string, ok bool) {
	if value[0] == '"' {
		err := json.Unmarshal(value, &text)
		return text, err == nil
	}
	return string(value), value[0] != '[' && value[0] != '{'
}

// trim drops a byte order mark and the spaces around a text.
func trim(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)) }

// assign sets a field from a value. Null is absent, and so is a blank string where no text is expected.
func (p parameter) assign(field reflect.Value, value json.RawMessage) (present bool, err error) {
	if isNull(value) {
		return false, nil
	}
	switch field.Kind() {
	case reflect.Pointer:
		return p.assignPointer(field, value)
	case reflect.Slice:
		return true, p.assignList(field, value)
	case reflect.Struct, reflect.Map:
		return p.assignObject(field, value)
	}

	text, ok := scalar(value)
	if !ok {
		kind := schemaOfType(field.Type()).Type
		return false, wire.Invalid.Errorf("%s must be a single %s, not a list or an object.", p.name, kind)
	}
	return p.assignText(field, text)
}

func (p parameter) assignPointer(field reflect.Value, value json.RawMessage) (present bool, err error) {
	target := reflect.New(field.Type().Elem())
	present, err = p.assign(target.Elem(), value)
	if present {
		field.Set(target)
	}
	return present, err
}

func (p parameter) assignText(field reflect.Value, text string) (present bool, err error) {
	if field.Kind() == reflect.String {
		field.SetString(p.clean(text))
		return true, nil
	}

	text = trim(text)
	if text == "" {
		return false, nil
	}
	if field.Type() == reflect.TypeFor[wire.ID]() {
		return true, assignID(field, text)
	}

	// On a command line, a number or a boolean can also be written as JSON.
	text = strings.Trim(text, `"`)
	if text == "" || text == "null" {
		return false, nil
	}
	if field.Kind() == reflect.Bool {
		return true, p.assignBool(field, text)
	}
	if field.Kind() == reflect.Float64 {
		return true, p.assignAmount(field, text)
	}
	return true, p.assignNumber(field, text)
}

func (p parameter) assignAmount(field reflect.Value, text string) error {
	n, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || n < 0 || math.IsNaN(n) {
		return wire.Invalid.Errorf("%s is %s. Give a number that is not negative.", p.name, wire.Quote(text))
	}
	field.SetFloat(min(n, math.MaxInt32))
	return nil
}

func (p parameter) clean(text string) string {
	switch p.option {
	case exact, asBytes:
		return text
	case untrimmed:
		return strings.TrimPrefix(text, byteOrderMark)
	}
	return trim(text)
}

func assignID(field reflect.Value, text string) error {
	id, err := wire.ParseID(strings.TrimSuffix(text, ".0"))
	field.SetInt(int64(id))
	return err
}

func (p parameter) assignBool(field reflect.Value, text string) error {
	truth, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return wire.Invalid.Errorf("%s is %s. Give true or false.", p.name, wire.Quote(text))
	}
	field.SetBool(truth)
	return nil
}

// assignNumber caps a number at 32 bits, so that sums and durations made from it cannot overflow.
func (p parameter) assignNumber(field reflect.Value, text string) error {
	n, err := strconv.ParseFloat(text, 64)
	whole := err == nil && n == math.Trunc(n)

	if !whole && p.option == signed {
		return wire.Invalid.Errorf("%s is %s. Give a whole number.", p.name, wire.Quote(text))
	}
	if !whole || n < 0 && p.option != signed {
		return wire.Invalid.Errorf("%s is %s. Give a whole number that is not negative.", p.name, wire.Quote(text))
	}
	field.SetInt(int64(max(math.MinInt32, min(n, math.MaxInt32))))
	return nil
}
