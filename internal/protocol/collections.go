package protocol

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/wire"
)

// maxListItems is far above what any list may hold, and only spares the work of reading a huge one.
const maxListItems = 1000

// unquote returns the JSON inside a string if that starts with the bracket. It returns any other value as it is.
func unquote(value json.RawMessage, bracket string) json.RawMessage {
	text, _ := scalar(value)
	text = trim(text)
	if strings.HasPrefix(text, bracket) && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return value
}

// assignList takes an array, an array inside a string, or one value. A list that is given is never nil.
func (p parameter) assignList(field reflect.Value, value json.RawMessage) error {
	field.Set(reflect.MakeSlice(field.Type(), 0, 0))

	value = unquote(value, "[")
	var values []json.RawMessage
	if err := json.Unmarshal(value, &values); err != nil {
		return p.appendParts(field, value)
	}

	appendValue := p.appendParts
	if p.keepsItems() {
		appendValue = p.appendItem
	}
	for _, value := range values {
		if err := appendValue(field, value); err != nil {
			return err
		}
	}
	return nil
}

func (p parameter) keepsItems() bool { return p.option == items || p.option == exact }

// appendParts adds each of the parts that commas separate in a text.
func (p parameter) appendParts(list reflect.Value, value json.RawMessage) error {
	if isNull(value) {
		return nil
	}
	if list.Type().Elem().Kind() == reflect.Struct {
		value = unquote(value, "{")
		if value[0] != '"' {
			return p.appendItem(list, value)
		}
	}

	text, ok := scalar(value)
	if !ok {
		return wire.Invalid.Errorf("%s must be a list of strings.", p.name)
	}
	for part := range strings.SplitSeq(text, ",") {
		if part == "" || trim(part) == "" && !p.keepsItems() {
			continue
		}
		if err := p.appendItem(list, Encode(part)); err != nil {
			return err
		}
	}
	return nil
}

func (p parameter) appendItem(list reflect.Value, value json.RawMessage) error {
	if list.Len() == maxListItems {
		return wire.Invalid.Errorf("%s has more than %d items. Name far fewer.", p.name, maxListItems)
	}
	item := reflect.New(list.Type().Elem()).Elem()
	if _, err := p.assign(item, value); err != nil {
		return err
	}
	list.Set(reflect.Append(list, item))
	return nil
}

// assignObject fills a struct or a map from an object, from an object inside a string, or from its short form.
func (p parameter) assignObject(field reflect.Value, value json.RawMessage) (present bool, err error) {
	value = unquote(value, "{")
	if value[0] != '{' {
		return p.assignShortForm(field, value)
	}

	given, err := ParseFields(value)
	if err != nil {
		return false, err
	}
	if field.Kind() == reflect.Map {
		return true, p.assignMap(field, given)
	}
	return true, parametersOf(field.Type()).decode(given, field)
}

func (p parameter) assignShortForm(field reflect.Value, value json.RawMessage) (present bool, err error) {
	if field.Kind() == reflect.Struct {
		list := parametersOf(field.Type())
		at := slices.IndexFunc(list, func(p parameter) bool { return p.option == short })
		if at >= 0 {
			return true, list.decode(Fields{list[at].name: value}, field)
		}
	}

	text, _ := scalar(value)
	if trim(text) == "" || trim(text) == "null" {
		return false, nil
	}
	return false, wire.Invalid.Errorf("%s must be an object.", p.name)
}

// assignMap keeps the values as they were sent, since they are such things as headers and variables.
func (p parameter) assignMap(field reflect.Value, given Fields) error {
	field.Set(reflect.MakeMap(field.Type()))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		entry := parameter{name: "Each value in " + p.name, option: exact}
		item := reflect.New(field.Type().Elem()).Elem()
		if _, err := entry.assign(item, given[key]); err != nil {
			return err
		}
		field.SetMapIndex(reflect.ValueOf(key).Convert(field.Type().Key()), item)
	}
	return nil
}
