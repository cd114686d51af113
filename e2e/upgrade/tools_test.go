//go:build e2e

package upgrade_test

import (
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/bridge/bridgetest"
)

// schema is the arguments of a tool.
type schema struct {
	Required   []string
	Properties map[string]argument
}

type argument struct {
	Type any // a name, or a list of them
	Enum []string
}

// releasedTools reads the release's tool reference.
func releasedTools(t *testing.T) map[string]schema {
	tools := map[string]schema{}
	for _, text := range strings.Split(read(t, releaseDir, "docs/tools.md"), "\n## ")[1:] {
		tool := schema{Properties: map[string]argument{}}
		for _, row := range tableRows(text) {
			name := codeSpans(row[0])[0]
			if strings.HasPrefix(row[0], "**") {
				tool.Required = append(tool.Required, name)
			}

			tool.Properties[name] = argument{Type: row[1]}
			if choices := strings.Split(row[1], ", "); len(choices) > 1 {
				tool.Properties[name] = argument{Type: "string", Enum: choices}
			}
		}

		name, _, _ := strings.Cut(text, "\n")
		tools[name] = tool
	}
	require.Contains(t, tools["post"].Required, "body")
	return tools
}

func listedTools(t *testing.T, server *sdk.ClientSession) map[string]schema {
	listed, err := server.ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.NotEmpty(t, listed.Tools)

	tools := map[string]schema{}
	for _, tool := range listed.Tools {
		tools[tool.Name] = decode[schema](t, string(bridgetest.JSON(tool.InputSchema)))
	}
	return tools
}

// assertTakesTheSame checks that every call that was valid still is.
func assertTakesTheSame(t *testing.T, release, today map[string]schema) {
	for name, before := range release {
		after, found := today[name]
		require.True(t, found, name)
		assert.Subset(t, before.Required, after.Required, "the arguments that %s requires", name)

		for field, argument := range before.Properties {
			assert.Equal(t, argument.Type, after.Properties[field].Type, "%s of %s", field, name)
			assert.Subset(t, after.Properties[field].Enum, argument.Enum, "%s of %s", field, name)
		}
	}
}

func TestTheBridgeHasTheToolsOfTheRelease(t *testing.T) {
	t.Parallel()
	toolsOf := func(binary string) map[string]schema {
		b := newBridge(t, binary)
		b.serve("agentgram bridge")
		return listedTools(t, b.connect(b.shell("agentgram bridge connect")))
	}
	assertTakesTheSame(t, toolsOf(released("agentgram")), toolsOf(harness.Binary(t)))
}

func TestTheWireHasTheToolsOfTheRelease(t *testing.T) {
	t.Parallel()
	today := startWire(t, harness.Binary(t))
	assertTakesTheSame(t, releasedTools(t), listedTools(t, today.Anonymous().Session()))
}
