package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

const maxValueBytes = 4 << 20

// ParseWords reads name=value words from a command line. The value @FILE is that file's text and
// - is standard input, final newline included. A value that starts with @@ starts with one @.
func ParseWords(words []string, stdin io.Reader) (map[string]string, error) {
	values := make(map[string]string, len(words))
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			return nil, fmt.Errorf("%s is not name=value; quote a value that has spaces", wire.Quote(word))
		}
		if _, repeated := values[name]; repeated {
			return nil, fmt.Errorf("%s is given twice; write a list as %[1]s=a,b", name)
		}
		var err error
		switch {
		case value == "-" && stdin == nil:
			err = errors.New("only one argument can come from standard input")
		case value == "-":
			value, err = readValue(stdin)
			stdin = nil
		case strings.HasPrefix(value, "@@"):
			value = value[1:]
		case strings.HasPrefix(value, "@"):
			value, err = readValueFile(value[1:])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		values[name] = value
	}
	return values, nil
}

func readValueFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%w (@ names a file; for text that starts with @, write @@)", err)
	}
	defer file.Close()
	return readValue(file)
}

func readValue(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxValueBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxValueBytes:
		return "", fmt.Errorf("the text is over %d MB", maxValueBytes>>20)
	case !utf8.Valid(text):
		return "", errors.New("the text is not UTF-8; save it in that encoding")
	}
	return string(home.TrimBOM(text)), nil
}

// CallWords runs a tool with name=value words, typed as its schema asks, and prints the JSON of its
// result or refusal to out.
func (c *Conn) CallWords(ctx context.Context, tool string, words []string, stdin io.Reader, out io.Writer) error {
	values, err := ParseWords(words, stdin)
	if err != nil {
		return err
	}
	catalog, err := c.Catalog(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(catalog.Tools, func(t *sdk.Tool) bool { return strings.EqualFold(t.Name, tool) })
	if at < 0 {
		return fmt.Errorf("there is no tool %s; the tools are %s", wire.Quote(tool), catalog.names())
	}
	schema := SchemaOf(catalog.Tools[at])
	arguments := make(map[string]any, len(values))
	for name, value := range values {
		arguments[name] = typed(value, schema.Properties[name])
	}

	printer := json.NewEncoder(out)
	printer.SetEscapeHTML(false)
	printer.SetIndent("", "  ")
	var result json.RawMessage
	if err := c.Call(ctx, catalog.Tools[at].Name, arguments, &result); err != nil {
		if refusal, ok := errors.AsType[*ToolError](err); ok && json.Valid([]byte(refusal.Text)) {
			_ = printer.Encode(json.RawMessage(refusal.Text))
		} else if ok {
			_ = printer.Encode(refusal) // the refusal matters more than a failure to print it
		}
		return err
	}
	return printer.Encode(result)
}

// typed leaves a value that does not fit its type as a string, for the server to judge.
func typed(value string, schema *jsonschema.Schema) any {
	is := func(kind string) bool { return schema.Type == kind || slices.Contains(schema.Types, kind) }
	switch {
	case schema == nil || is("string"):
		return value
	case is("array") && !strings.HasPrefix(strings.TrimSpace(value), "["):
		items := []string{}
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items
	case json.Valid([]byte(value)):
		return json.RawMessage(value)
	}
	return value
}

// SchemaOf returns a copy of a listed tool's input schema, empty if it has none that can be read.
func SchemaOf(tool *sdk.Tool) *jsonschema.Schema {
	var schema jsonschema.Schema
	if text, err := json.Marshal(tool.InputSchema); err != nil || json.Unmarshal(text, &schema) != nil {
		return &jsonschema.Schema{Type: "object"}
	}
	return &schema
}

func (c Catalog) names() string {
	names := make([]string, len(c.Tools))
	for i, tool := range c.Tools {
		names[i] = tool.Name
	}
	return strings.Join(names, ", ")
}
