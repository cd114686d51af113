package protocol

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"

	"agentgram/internal/wire"
)

// Fields is a JSON object whose values have not been read yet: a call's arguments, or a result.
type Fields map[string]json.RawMessage

// ParseFields reads a call's arguments. Nothing, or null, is an empty object.
func ParseFields(arguments []byte) (Fields, error) {
	var fields Fields
	if len(bytes.TrimSpace(arguments)) > 0 {
		if err := fastjson.Unmarshal(arguments, &fields); err != nil {
			return nil, wire.Invalid.Errorf("The arguments must be a JSON object.")
		}
	}
	if fields == nil {
		fields = Fields{}
	}
	return fields, nil
}

// FieldsOf encodes a call's arguments. Those in a struct lose no byte: a field tagged as bytes goes as base64 when
// it needs to, and any other text that is not UTF-8 is refused.
func FieldsOf(arguments any) (Fields, error) {
	encoded, err := marshal(arguments)
	if err != nil {
		return nil, err
	}
	fields, err := ParseFields(encoded)
	if err != nil {
		return nil, err
	}

	value := reflect.Indirect(reflect.ValueOf(arguments))
	if value.Kind() != reflect.Struct {
		return fields, nil
	}
	for _, p := range parametersOf(value.Type()) {
		field := reflect.Indirect(value.FieldByIndex(p.field.Index))
		if field.Kind() != reflect.String {
			continue
		}
		if err := fields.keepBytes(p.name, field.String(), p.option == asBytes); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// base64Suffix ends the name of the second argument that a field of bytes has.
const base64Suffix = "_base64"

// keepBytes replaces an argument with its base64 form if JSON cannot carry its text, or else refuses it.
func (f Fields) keepBytes(name, text string, takesBase64 bool) error {
	if takesBase64 && needsBase64(text) {
		delete(f, name)
		f.Set(name+base64Suffix, base64.StdEncoding.EncodeToString([]byte(text)))
		return nil
	}
	if !utf8.ValidString(text) {
		return wire.Invalid.Errorf("%s is not UTF-8. Save it in that encoding.", name)
	}
	return nil
}

// needsBase64 also holds for a patch whose JSON escapes, of up to six bytes each, would overfill a request.
func needsBase64(text string) bool {
	escaped, err := json.Marshal(text)
	return err != nil || !utf8.ValidString(text) || len(escaped) > 3*wire.DefaultMaxPatchBytes
}

// Text returns a string's content, or any other value as it is written. It is empty for null or no value.
func (f Fields) Text(name string) string {
	if isNull(f[name]) {
		return ""
	}
	text, _ := scalar(f[name])
	return text
}

// Set encodes a plain value into a field.
func (f Fields) Set(name string, value any) { f[name] = Encode(value) }

// Encode is for plain values and for JSON that was already parsed, which cannot fail.
func Encode(value any) json.RawMessage {
	encoded, _ := marshal(value)
	return encoded
}

// marshal leaves HTML unescaped, so that markers and shell commands read as they are.
func marshal(value any) (json.RawMessage, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(encoded.Bytes(), []byte("\n")), nil
}
