package mcp

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/segmentio/encoding/json"

	"agentgram/internal/wire"
)

// parameter is one argument of a tool. It comes from a struct field with the tags arg (the name,
// and "!" if it is required), doc and enum, so the schema and the decoder cannot disagree.
type parameter struct {
	name     string
	required bool
	field    reflect.StructField
}

type parameters []parameter

func parametersOf[Args any]() parameters {
	var params parameters
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Args]()) {
		if tag := field.Tag.Get("arg"); tag != "" {
			name, required := strings.CutSuffix(tag, "!")
			params = append(params, parameter{name, required, field})
		}
	}
	return params
}

// schema gives each argument a single type, which is all that some clients accept.
func (params parameters) schema(withToken bool) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, p := range params {
		property := schemaOf(p.field.Type)
		property.Description = p.field.Tag.Get("doc")
		for choice := range strings.FieldsSeq(p.field.Tag.Get("enum")) {
			property.Enum = append(property.Enum, choice)
		}
		schema.Properties[p.name], schema.PropertyOrder = property, append(schema.PropertyOrder, p.name)
		if p.required {
			schema.Required = append(schema.Required, p.name)
		}
	}
	if withToken {
		schema.Properties["token"] = &jsonschema.Schema{Type: "string", Description: "Member token, unless sent as a header"}
	}
	return schema
}

func schemaOf(t reflect.Type) *jsonschema.Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Int:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	}
	return &jsonschema.Schema{Type: "string"} // ids too
}

// decode fills args from a call's arguments, and returns the token if that is among them.
func (params parameters) decode(arguments []byte, args any) (token string, err error) {
	var given map[string]json.RawMessage
	if len(bytes.TrimSpace(arguments)) > 0 && json.Unmarshal(arguments, &given) != nil {
		return "", wire.Invalid.Errorf("The arguments must be a JSON object. %s", params.known())
	}
	if _, err := assign(reflect.ValueOf(&token).Elem(), "token", given["token"]); err != nil {
		return "", err
	}
	// A misspelt name explains a missing argument, so it is reported first.
	for _, name := range slices.Sorted(maps.Keys(given)) {
		ignored := name == "token" || name == "wait_for_previous" || strings.HasPrefix(name, "_")
		if !ignored && !slices.ContainsFunc(params, func(p parameter) bool { return p.name == name }) {
			return "", wire.Invalid.Errorf("There is no argument %s. %s", wire.Quote(name), params.known())
		}
	}
	fields := reflect.ValueOf(args).Elem()
	for _, p := range params {
		present, err := assign(fields.FieldByIndex(p.field.Index), p.name, given[p.name])
		if err != nil {
			return "", err
		}
		if p.required && !present {
			return "", wire.Invalid.Errorf("%s is missing. Add it and call again.", p.name)
		}
	}
	return strings.TrimSpace(token), nil
}

func (params parameters) known() string {
	if len(params) == 0 {
		return "This tool takes none."
	}
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	return "This tool takes: " + strings.Join(names, ", ") + "."
}
