package mcp

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/wire"
)

// assign sets a field from a value as models send it. Null is absent, and so is a blank string
// where no text is expected.
func assign(field reflect.Value, name string, value json.RawMessage) (present bool, err error) {
	if len(value) == 0 || string(value) == "null" {
		return false, nil
	}
	if field.Kind() == reflect.Slice {
		return true, assignList(field, name, value)
	}
	text, ok := scalar(value)
	if !ok {
		return false, wire.Invalid.Errorf("%s must be a single %s, not a list or an object.", name, schemaOf(field.Type()).Type)
	}
	return assignText(field, name, text)
}

// scalar returns a string's content, or a number or a boolean as it is written.
func scalar(value json.RawMessage) (text string, ok bool) {
	if value[0] == '"' {
		return text, json.Unmarshal(value, &text) == nil
	}
	return string(value), value[0] != '[' && value[0] != '{'
}

func assignText(field reflect.Value, name, text string) (present bool, err error) {
	if field.Kind() == reflect.Pointer {
		target := reflect.New(field.Type().Elem())
		if present, err = assignText(target.Elem(), name, text); present {
			field.Set(target)
		}
		return present, err
	}
	// A value read from a file can start with a byte order mark. Only what is kept as sent keeps it.
	if name != "body" && name != "result" && name != "patch" {
		text = strings.TrimPrefix(text, "\ufeff")
	}
	if field.Kind() == reflect.String {
		field.SetString(text)
		return true, nil
	}
	if text = strings.TrimSpace(text); text == "" {
		return false, nil
	}
	switch target := field.Addr().Interface().(type) {
	case *wire.ID:
		*target, err = wire.ParseID(strings.TrimSuffix(text, ".0"))
	case *int:
		n, parseErr := strconv.ParseFloat(text, 64)
		if parseErr != nil || n < 0 || n != math.Trunc(n) {
			return false, wire.Invalid.Errorf("%s is %s. Give a whole number that is not negative.", name, wire.Quote(text))
		}
		*target = int(min(n, math.MaxInt32))
	case *bool:
		if *target, err = strconv.ParseBool(strings.ToLower(text)); err != nil {
			err = wire.Invalid.Errorf("%s is %s. Give true or false.", name, wire.Quote(text))
		}
	}
	return true, err
}

// maxListItems is far above what any list may hold, and only spares the work of reading a huge one.
const maxListItems = 1000

// assignList takes an array, an array inside a string, or one comma-separated string.
func assignList(field reflect.Value, name string, value json.RawMessage) error {
	if text, _ := scalar(value); strings.HasPrefix(strings.TrimSpace(text), "[") {
		value = []byte(text)
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		items = []json.RawMessage{value}
	}
	for _, item := range items {
		text, ok := scalar(item)
		if item[0] == 'n' {
			continue // null
		}
		if !ok {
			return wire.Invalid.Errorf("%s must be a list of strings.", name)
		}
		for part := range strings.SplitSeq(text, ",") {
			if part = strings.TrimSpace(part); part == "" {
				continue
			}
			if field.Len() == maxListItems {
				return wire.Invalid.Errorf("%s has more than %d items. Name far fewer.", name, maxListItems)
			}
			field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
			if _, err := assignText(field.Index(field.Len()-1), name, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseMoment reads an RFC 3339 time, a date, or an age such as 2h or 7d. Without a zone it is UTC.
func parseMoment(name, typed string, now time.Time) (time.Time, error) {
	text := strings.TrimSpace(typed)
	stamp := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, stamp); err == nil && t.Year() > 1 {
			return t, nil
		}
	}
	age, factor := strings.ReplaceAll(strings.ToLower(text), " ", ""), time.Duration(1)
	if days, ok := strings.CutSuffix(age, "d"); ok {
		age, factor = days+"h", 24
	} else if weeks, ok := strings.CutSuffix(age, "w"); ok {
		age, factor = weeks+"h", 7*24
	}
	if d, err := time.ParseDuration(age); err == nil && d >= 0 {
		return now.Add(-min(d, math.MaxInt64/factor) * factor), nil
	}
	return time.Time{}, wire.Invalid.Errorf("%s is %s. Give a time such as 2027-01-31T09:00:00Z, a date, or an age such as 2h or 7d.", name, wire.Quote(typed))
}
