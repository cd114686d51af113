package bridge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// simplify gives everything a single type, which is all that some clients accept.
func simplify(schema *jsonschema.Schema) {
	if len(schema.Types) > 0 {
		schema.Type, schema.Types = schema.Types[len(schema.Types)-1], nil
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Not != nil {
		schema.AdditionalProperties = nil
	}
	if schema.Items != nil {
		simplify(schema.Items)
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
}

func decode(arguments []byte, schema *jsonschema.Schema, into any) error {
	var given map[string]any
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	if len(arguments) > 0 && decoder.Decode(&given) != nil {
		return errors.New("the arguments must be a JSON object")
	}
	fitted, err := fitObject(given, schema)
	if err != nil {
		return err
	}
	err = json.Unmarshal([]byte(compactJSON(fitted)), into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a %s", mistyped.Field, mistyped.Value)
	}
	return err
}

// fit takes a value as people and models write it, and gives it the type that its schema wants.
func fit(name string, value any, schema *jsonschema.Schema) (any, error) {
	text, isText := value.(string)
	if number, ok := value.(json.Number); ok {
		text, isText = number.String(), true
	}
	switch {
	case isText && schema.Type == "string":
		if slices.Contains([]string{"text", "caption", "prompt", "promptTemplate", "args"}, name) {
			return text, nil
		}
		return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")), nil
	case isText && schema.Type == "integer":
		if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
			return n, nil
		}
	case isText && schema.Type == "boolean":
		if truth, err := strconv.ParseBool(strings.TrimSpace(text)); err == nil {
			return truth, nil
		}
	case isText && schema.Type == "array":
		items := []any{}
		if json.Unmarshal([]byte(text), &items) != nil {
			for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
				items = append(items, item)
			}
		}
		return fit(name, items, schema)
	case isText && schema.Properties["contact_ref"] != nil:
		return fitObject(map[string]any{"contact_ref": text}, schema)
	}
	if object, ok := value.(map[string]any); ok && schema.Properties != nil {
		return fitObject(object, schema)
	}
	if items, ok := value.([]any); ok && schema.Items != nil {
		for i, item := range items {
			var err error
			if items[i], err = fit(name, item, schema.Items); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

// fitObject refuses an unknown name, since a misspelt "allow" would let everyone in.
func fitObject(given map[string]any, schema *jsonschema.Schema) (map[string]any, error) {
	fitted := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property, value := schema.Properties[name], given[name]
		if value == nil || len(schema.Properties) == 0 || name == "wait_for_previous" || strings.HasPrefix(name, "_") {
			continue
		}
		if property == nil {
			return nil, fmt.Errorf("there is no argument %q; the arguments are %s", name, strings.Join(schema.PropertyOrder, ", "))
		}
		var err error
		if fitted[name], err = fit(name, value, property); err != nil {
			return nil, err
		}
	}
	for _, name := range schema.Required {
		if fitted[name] == nil || fitted[name] == "" {
			return nil, fmt.Errorf("%s is required", name)
		}
	}
	return fitted, nil
}

// checkName vets a slug, an alias or a credential's name.
func checkName(what, name string) error {
	const longest, allowed = 64, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if name == "" || name[0] == '.' || len(name) > longest || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%s must be 1 to %d letters, digits, dots, hyphens or underscores, and not start with a dot", what, longest)
	}
	return nil
}
