package protocol

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/wire"
)

const maxValueBytes = 4 << 20

// CallWords runs a tool with what ParseWords read, and prints the JSON of its result or refusal to out.
// Every value is sent as a string, from which the server's decoder reads the type that it needs.
func (c *Client) CallWords(ctx context.Context, name string, values map[string]string, out io.Writer) error {
	catalog, err := c.Catalog(ctx)
	if err != nil {
		return err
	}
	tool, err := catalog.Find(name)
	if err != nil && !isUnlisted(name) {
		return err
	}
	tool = cmp.Or(tool, &sdk.Tool{Name: name})

	arguments, err := argumentsFor(tool, values)
	if err != nil {
		return err
	}

	response, err := c.Send(ctx, Request{Tool: tool.Name, Arguments: arguments})
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		_ = printRefusal(out, refusal) // the refusal matters more than a failure to print it
	}
	if err != nil {
		return err
	}
	return printJSON(out, json.RawMessage(response.Text))
}

// isUnlisted reports whether a tool is one that a wire answers but does not show to models.
func isUnlisted(name string) bool {
	unlisted := []string{WhoamiTool.Name(), AgentAddTool.Name(), AgentListTool.Name(), AgentRemoveTool.Name()}
	return slices.Contains(unlisted, name)
}

func argumentsFor(tool *sdk.Tool, values map[string]string) (Fields, error) {
	schema := SchemaOf(tool)
	arguments := Fields{}
	for name, value := range values {
		_, listed := schema.Properties[name+base64Suffix]
		_, given := values[name+base64Suffix]

		arguments.Set(name, value)
		if err := arguments.keepBytes(name, value, listed && !given); err != nil {
			return nil, err
		}
	}
	return arguments, nil
}

func printRefusal(out io.Writer, refusal *Refusal) error {
	if json.Valid([]byte(refusal.Text)) {
		return printJSON(out, json.RawMessage(refusal.Text))
	}
	return printJSON(out, refusal)
}

func printJSON(out io.Writer, value any) error {
	printer := json.NewEncoder(out)
	printer.SetEscapeHTML(false)
	printer.SetIndent("", "  ")
	return printer.Encode(value)
}

// ParseWords reads name=value words from a command line. The value @FILE is that file's content, and - is standard
// input, final newline included. A value that starts with @@ starts with one @.
func ParseWords(words []string, stdin io.Reader) (map[string]string, error) {
	values := make(map[string]string, len(words))
	for _, word := range words {
		name, typed, ok := strings.Cut(word, "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			return nil, fmt.Errorf("%s is not name=value; quote a value that has spaces", wire.Quote(word))
		}
		if _, repeated := values[name]; repeated {
			return nil, fmt.Errorf("%s is given twice; write a list as %[1]s=a,b", name)
		}

		value, err := expand(typed, stdin)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if typed == "-" {
			stdin = nil
		}
		values[name] = value
	}
	return values, nil
}

// expand returns what a word's value stands for. stdin is nil once it has been read.
func expand(typed string, stdin io.Reader) (string, error) {
	switch {
	case typed == "-" && stdin == nil:
		return "", errors.New("only one argument can come from standard input")
	case typed == "-":
		return readValue(stdin)
	case strings.HasPrefix(typed, "@@"):
		return typed[1:], nil
	case strings.HasPrefix(typed, "@"):
		return readValueFile(typed[1:])
	}
	return typed, nil
}

func readValueFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%w (@ names a file; for text that starts with @, write @@)", err)
	}
	defer file.Close()
	return readValue(file)
}

// readValue drops the byte order mark that some editors put before UTF-8. It changes nothing else.
func readValue(r io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxValueBytes+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxValueBytes {
		return "", fmt.Errorf("the text is over %d MB", maxValueBytes>>20)
	}
	if !utf8.Valid(content) {
		return string(content), nil
	}
	return strings.TrimPrefix(string(content), byteOrderMark), nil
}
