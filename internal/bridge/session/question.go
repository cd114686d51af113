package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// Question is a choice that an agent wants a person to make.
type Question struct {
	Text    string
	Options []Option
	// Multiple lets them choose any number of the options.
	Multiple bool
}

// Option is one answer to a question.
type Option struct {
	Label, Description string

	value string
}

// ownWordsSuffix names the field of a form that takes a typed answer to the field before it.
const ownWordsSuffix = "_custom"

// field is a part of a form that can be asked with buttons.
type field struct {
	Question
	name      string
	isBoolean bool
}

// CreateElicitation asks a form's choices one after the other. It declines a form that needs anything
// else, and one that the person leaves unanswered.
func (c *client) CreateElicitation(
	ctx context.Context, r acp.CreateElicitationRequest,
) (acp.CreateElicitationResponse, error) {
	declined := acp.CreateElicitationResponse{Decline: &acp.CreateElicitationDecline{Action: "decline"}}
	if r.Form == nil {
		return declined, nil
	}

	content := map[string]acp.ElicitationContentValue{}
	for _, f := range fieldsOf(*r.Form) {
		_, takesWords := r.Form.RequestedSchema.Properties[f.name+ownWordsSuffix]
		decision := c.permit(ctx, Request{Question: &f.Question, TakesWords: takesWords})
		if !decision.Allowed {
			break
		}
		f.fill(content, decision)
	}

	isMissing := func(name string) bool {
		_, given := content[name]
		return !given
	}
	if len(content) == 0 || slices.ContainsFunc(r.Form.RequestedSchema.Required, isMissing) {
		return declined, nil
	}
	return acp.CreateElicitationResponse{Accept: &acp.CreateElicitationAccept{Action: "accept", Content: content}}, nil
}

// fieldsOf returns a form's choices, or none if it requires something that is no choice.
func fieldsOf(form acp.CreateElicitationForm) []field {
	schema := form.RequestedSchema

	var fields []field
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		f := newField(name, schema.Properties[name])
		if len(f.Options) > 0 {
			fields = append(fields, f)
		} else if slices.Contains(schema.Required, name) {
			return nil
		}
	}

	// The form's message is the question itself, or else what introduces several.
	for i := range fields {
		if len(fields) > 1 {
			fields[i].Text = cmp.Or(fields[i].Text, fields[i].name)
		}
		if i == 0 {
			fields[i].Text = strings.TrimSpace(form.Message + "\n" + fields[i].Text)
		}
	}
	return fields
}

func newField(name string, property acp.ElicitationPropertySchema) field {
	f := field{name: name}

	var description *string
	switch {
	case property.String != nil:
		description = property.String.Description
		f.Options = optionsOf(property.String.Enum, property.String.OneOf)
	case property.Boolean != nil:
		description = cmp.Or(property.Boolean.Description, property.Boolean.Title)
		f.Options = optionsOf([]string{"Yes", "No"}, nil)
		f.isBoolean = true
	case property.Array != nil:
		description = property.Array.Description
		f.Options = optionsOfItems(property.Array.Items)
		f.Multiple = true
	}

	if description != nil {
		f.Text = *description
	}
	return f
}

func optionsOfItems(items acp.MultiSelectItems) []Option {
	switch {
	case items.String != nil:
		return optionsOf(items.String.Enum, nil)
	case items.Titled != nil:
		return optionsOf(nil, items.Titled.AnyOf)
	}
	return nil
}

func optionsOf(plain []string, titled []acp.EnumOption) []Option {
	var options []Option
	for _, value := range plain {
		options = append(options, Option{Label: value, value: value})
	}

	for _, choice := range titled {
		option := Option{Label: cmp.Or(choice.Title, choice.Const), value: choice.Const}
		if choice.Description != nil {
			option.Description = *choice.Description
		}
		options = append(options, option)
	}
	return options
}

// fill writes a person's answer into a form.
func (f field) fill(content map[string]acp.ElicitationContentValue, decision Decision) {
	if decision.Words != "" {
		content[f.name+ownWordsSuffix] = acp.NewElicitationContentValueString(decision.Words)
	}

	values := []string{}
	for _, i := range decision.Choices {
		values = append(values, f.Options[i].value)
	}

	switch {
	case f.Multiple:
		content[f.name] = acp.NewElicitationContentValueStringArray(values...)
	case len(values) == 0:
	case f.isBoolean:
		content[f.name] = acp.NewElicitationContentValueBoolean(values[0] == "Yes")
	default:
		content[f.name] = acp.NewElicitationContentValueString(values[0])
	}
}
