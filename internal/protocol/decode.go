package protocol

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"agentgram/internal/wire"
)

// Parse reads a call's arguments from JSON, as Decode does.
func (p Parameters[Args]) Parse(arguments []byte) (Args, error) {
	given, err := ParseFields(arguments)
	if err != nil {
		var none Args
		return none, err
	}
	return p.Decode(given)
}

// Decode reads arguments as models and people write them: numbers, booleans, lists and objects may come inside
// strings, and null is absent. An error is a *wire.Error that names the argument.
func (p Parameters[Args]) Decode(given Fields) (Args, error) {
	var args Args
	if _, ignored := any(args).(interface{ ignoresUnknown() }); ignored {
		return p.DecodeKnown(given)
	}
	err := p.list.decode(given, reflect.ValueOf(&args).Elem())
	return args, err
}

// DecodeKnown is Decode for a reader of some of the arguments. It leaves the others alone.
func (p Parameters[Args]) DecodeKnown(given Fields) (Args, error) {
	var args Args
	err := p.list.fill(given, reflect.ValueOf(&args).Elem())
	return args, err
}

// decode refuses an unknown name, since a misspelt limit or list of allowed people would otherwise be lifted.
func (list parameters) decode(given Fields, target reflect.Value) error {
	if err := list.checkNames(given); err != nil {
		return err
	}
	return list.fill(given, target)
}

func (list parameters) checkNames(given Fields) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		addedByClient := name == "wait_for_previous" || strings.HasPrefix(name, "_")
		if addedByClient || list.has(name) || isNull(given[name]) {
			continue
		}
		if len(list) == 0 {
			return wire.Invalid.Errorf("There is no argument %s. This tool takes none.", wire.Quote(name))
		}
		known := strings.Join(list.names(), ", ")
		return wire.Invalid.Errorf("There is no argument %s. This tool takes: %s.", wire.Quote(name), known)
	}
	return nil
}

func (list parameters) fill(given Fields, target reflect.Value) error {
	for _, p := range list {
		field := target.FieldByIndex(p.field.Index)

		present, err := p.assign(field, given[p.name])
		if err != nil {
			return err
		}
		if p.option == asBytes {
			if err := p.assignBase64(field, given[p.name+base64Suffix]); err != nil {
				return err
			}
		}

		if p.required && !present {
			return list.missing(p, given)
		}
		if p.required && field.Kind() == reflect.String && field.Len() == 0 {
			return wire.Invalid.Errorf("%s is required, and it is blank. Fill it in and call again.", p.name)
		}
	}
	return nil
}

// missing names a misspelt argument if there is one, since that explains the missing one.
func (list parameters) missing(p parameter, given Fields) error {
	if err := list.checkNames(given); err != nil {
		return err
	}
	return wire.Invalid.Errorf("%s is missing. Add it and call again.", p.name)
}

// assignBase64 takes both alphabets, with or without padding, and with line breaks as the base64 command writes them.
func (p parameter) assignBase64(field reflect.Value, value json.RawMessage) error {
	var text string
	second := parameter{name: p.name + base64Suffix}
	if _, err := second.assign(reflect.ValueOf(&text).Elem(), value); err != nil {
		return err
	}

	text = strings.Join(strings.Fields(text), "")
	if text == "" {
		return nil
	}
	if strings.TrimSpace(field.String()) != "" {
		return wire.Invalid.Errorf("%s and %s are both given. Send only one.", p.name, second.name)
	}

	encoding := base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	decoded, err := encoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return wire.Invalid.Errorf("%s is not base64. Encode it, or send text in %s.", second.name, p.name)
	}
	field.SetString(string(decoded))
	return nil
}
