package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/wire"
)

// Catalog is what a server tells a model about itself.
type Catalog struct {
	Instructions string      `json:"instructions"`
	Tools        []*sdk.Tool `json:"tools"`
}

// Catalog fetches the server's instructions and tools.
func (c *Client) Catalog(ctx context.Context) (Catalog, error) {
	connection, err := c.connect(ctx)
	if err != nil {
		return Catalog{}, err
	}

	catalog := Catalog{Instructions: connection.InitializeResult().Instructions}
	for tool, err := range connection.Tools(ctx, nil) {
		if err != nil {
			return Catalog{}, c.drop(connection, err)
		}
		catalog.Tools = append(catalog.Tools, tool)
	}
	return catalog, nil
}

// Find returns the tool with this name, in any case.
func (c Catalog) Find(name string) (*sdk.Tool, error) {
	var names []string
	for _, tool := range c.Tools {
		if strings.EqualFold(tool.Name, name) {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	return nil, fmt.Errorf("there is no tool %s; the tools are %s", wire.Quote(name), strings.Join(names, ", "))
}

// SchemaOf returns a copy of a listed tool's input schema, which is empty if the tool has none that can be read.
func SchemaOf(tool *sdk.Tool) *jsonschema.Schema {
	var schema jsonschema.Schema
	if err := json.Unmarshal(Encode(tool.InputSchema), &schema); err != nil {
		return &jsonschema.Schema{Type: "object"}
	}
	schema.Type = "object"
	return &schema
}

// HideArguments takes arguments out of a schema.
func HideArguments(schema *jsonschema.Schema, names ...string) {
	for _, name := range names {
		delete(schema.Properties, name)
	}
	schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool {
		return slices.Contains(names, name)
	})
}
