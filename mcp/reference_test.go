package mcp_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/golden"
)

const referenceIntro = `# Tool reference

Made from the code by ` + "`make generate`" + `. [The protocol](protocol.md) describes results, errors and limits.
Required arguments are bold.
`

func TestToolReferenceIsCurrent(t *testing.T) {
	page := referenceIntro
	for _, tool := range newWire(t, "").Anonymous().Tools() {
		var schema jsonschema.Schema
		encoded, err := json.Marshal(tool.InputSchema)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(encoded, &schema))
		page += fmt.Sprintf("\n## %s\n\n%s\n\n*%s.*\n%s", tool.Name, tool.Description, traitsOf(tool, &schema), argumentTable(&schema))
	}
	golden.Check(t, "../docs/tools.md", page)
}

func traitsOf(tool *sdk.Tool, schema *jsonschema.Schema) string {
	traits, hints := "Anonymous", tool.Annotations
	if schema.Properties["token"] != nil {
		traits = "Needs a token"
	}
	for i, holds := range []bool{hints.ReadOnlyHint, *hints.DestructiveHint, hints.IdempotentHint && !hints.ReadOnlyHint, *hints.OpenWorldHint} {
		if holds {
			traits += ", " + []string{"read-only", "destructive", "idempotent", "open-world"}[i]
		}
	}
	return traits
}

func argumentTable(schema *jsonschema.Schema) (table string) {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool {
		return name == "token" || slices.Contains(schema.Required, name)
	})
	for i, name := range slices.Concat(schema.Required, optional) {
		property := schema.Properties[name]
		if name = "`" + name + "`"; i < len(schema.Required) {
			name = "**" + name + "**"
		}
		kind := property.Type
		if property.Enum != nil {
			kind = strings.ReplaceAll(strings.Trim(fmt.Sprint(property.Enum), "[]"), " ", ", ")
		}
		table += fmt.Sprintf("| %s | %s | %s |\n", name, kind, property.Description)
	}
	if table == "" {
		return ""
	}
	return "\n| Argument | Type | Meaning |\n|---|---|---|\n" + table
}
