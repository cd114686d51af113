package mcp_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/protocol"
	"agentgram/internal/testkit/golden"
)

const referenceIntro = `# Tool reference

Made from the code by ` + "`make generate`" + `.
[The protocol](protocol.md) describes results, errors and limits. Required arguments are bold.
`

func TestToolReferenceIsCurrent(t *testing.T) {
	page := referenceIntro
	for _, tool := range newWire(t, "").Anonymous().Tools() {
		schema := protocol.SchemaOf(tool)
		page += fmt.Sprintf("\n## %s\n\n%s\n\n*%s.*\n", tool.Name, tool.Description, traitsOf(tool, schema))
		page += argumentTable(schema)
	}
	golden.Check(t, "../docs/tools.md", page)
}

func traitsOf(tool *sdk.Tool, schema *jsonschema.Schema) string {
	traits := "Anonymous"
	if schema.Properties["token"] != nil {
		traits = "Needs a token"
	}

	hints := tool.Annotations
	if hints.ReadOnlyHint {
		traits += ", read-only"
	}
	if *hints.DestructiveHint {
		traits += ", destructive"
	}
	if hints.IdempotentHint && !hints.ReadOnlyHint {
		traits += ", idempotent"
	}
	if *hints.OpenWorldHint {
		traits += ", open-world"
	}
	return traits
}

// argumentTable lists the required arguments, and then the others by name.
func argumentTable(schema *jsonschema.Schema) string {
	var rows string
	for _, name := range schema.Required {
		rows += argumentRow("**`"+name+"`**", schema.Properties[name])
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if name != "token" && !slices.Contains(schema.Required, name) {
			rows += argumentRow("`"+name+"`", schema.Properties[name])
		}
	}

	if rows == "" {
		return ""
	}
	return "\n| Argument | Type | Meaning |\n|---|---|---|\n" + rows
}

func argumentRow(name string, property *jsonschema.Schema) string {
	var choices []string
	for _, choice := range property.Enum {
		choices = append(choices, fmt.Sprint(choice))
	}
	kind := cmp.Or(strings.Join(choices, ", "), property.Type)
	return fmt.Sprintf("| %s | %s | %s |\n", name, kind, property.Description)
}
