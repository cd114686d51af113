package protocol

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agentgram/internal/wire"
)

// Parameters are the arguments that a tool takes. They come from the fields of Args, so that the schema and the
// decoder cannot disagree. A field may have these tags:
//
//	json        its name; it is required unless the tag says omitempty
//	jsonschema  its description; a method Descriptions() map[string]string can give those that are long
//	enum        its choices, with spaces between them
//	arg         exact, untrimmed, bytes, items, signed or short, as the constants of type option say
type Parameters[Args any] struct{ list parameters }

// option is the value of a field's arg tag. With none, text loses a byte order mark and the spaces around it.
type option string

const (
	exact     option = "exact"     // text that is kept as it was sent; in a list, the same as items too
	untrimmed option = "untrimmed" // text that loses only a byte order mark
	asBytes   option = "bytes"     // exact text that can also be sent in NAME_base64
	items     option = "items"     // a list that keeps an array's items, also those that are blank or hold a comma
	signed    option = "signed"    // a number that may be negative
	short     option = "short"     // the field that is meant when text is given in place of its object
)

type parameter struct {
	name     string
	required bool
	option   option
	field    reflect.StructField
}

type parameters []parameter

// ParametersOf reads the fields of a struct.
func ParametersOf[Args any]() Parameters[Args] {
	return Parameters[Args]{parametersOf(reflect.TypeFor[Args]())}
}

func parametersOf(t reflect.Type) parameters {
	var list parameters
	for _, field := range reflect.VisibleFields(t) {
		name, flags, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		list = append(list, parameter{
			name:     cmp.Or(name, field.Name),
			required: !strings.Contains(flags, "omit"),
			option:   option(field.Tag.Get("arg")),
			field:    field,
		})
	}
	return list
}

// names lists the arguments in the order of their fields.
func (list parameters) names() []string {
	var names []string
	for _, p := range list {
		names = append(names, p.name)
		if p.option == asBytes {
			names = append(names, p.name+base64Suffix)
		}
	}
	return names
}

func (list parameters) has(name string) bool {
	return slices.ContainsFunc(list, func(p parameter) bool {
		return name == p.name || p.option == asBytes && name == p.name+base64Suffix
	})
}

// Schema gives each argument a single type, which is all that some clients accept.
func (Parameters[Args]) Schema() *jsonschema.Schema { return schemaOfType(reflect.TypeFor[Args]()) }

func schemaOfType(t reflect.Type) *jsonschema.Schema {
	if t == reflect.TypeFor[wire.ID]() {
		return &jsonschema.Schema{Type: "string"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOfType(t.Elem())
	case reflect.Struct:
		return schemaOfStruct(t)
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOfType(t.Elem())}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOfType(t.Elem())}
	case reflect.Int, reflect.Int64:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	}
	panic("a tool's argument cannot have the type " + t.String())
}

func schemaOfStruct(t reflect.Type) *jsonschema.Schema {
	var descriptions map[string]string
	if described, ok := reflect.Zero(t).Interface().(interface{ Descriptions() map[string]string }); ok {
		descriptions = described.Descriptions()
	}

	list := parametersOf(t)
	schema := &jsonschema.Schema{
		Type:          "object",
		Properties:    map[string]*jsonschema.Schema{},
		PropertyOrder: list.names(),
	}
	for _, p := range list {
		property := schemaOfType(p.field.Type)
		property.Description = cmp.Or(descriptions[p.name], p.field.Tag.Get("jsonschema"))
		for choice := range strings.FieldsSeq(p.field.Tag.Get("enum")) {
			property.Enum = append(property.Enum, choice)
		}
		schema.Properties[p.name] = property

		if p.option == asBytes {
			description := "Instead of " + p.name + ", if it is not UTF-8"
			schema.Properties[p.name+base64Suffix] = &jsonschema.Schema{Type: "string", Description: description}
		}
		if p.required {
			schema.Required = append(schema.Required, p.name)
		}
	}
	return schema
}
