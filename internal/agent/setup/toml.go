package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
)

// tomlDocument holds entries that are tables of two names, such as [mcp_servers.agentgram].
// It edits lines, and parses the outcome to see that nothing else changed.
type tomlDocument struct{ text string }

func parseTOML(text []byte) (*tomlDocument, error) {
	d := &tomlDocument{string(text)}
	_, _, err := d.split(nil)
	return d, err
}

// split returns, as JSON, the value at path (nil if there is none) and all the rest.
func (d *tomlDocument) split(path []string) (table json.RawMessage, rest string, err error) {
	all := map[string]any{}
	if err := toml.Unmarshal(home.TrimBOM([]byte(d.text)), &all); err != nil {
		return nil, "", fmt.Errorf("it is not valid TOML (%w)", err)
	}
	if value := take(all, path); value != nil {
		table = protocol.Encode(value)
	}
	return table, fmt.Sprint(all), nil
}

// take removes the value at path from a table, and with it each table that is left empty.
func take(table map[string]any, path []string) any {
	if len(path) == 0 {
		return nil
	}
	value := table[path[0]]
	if len(path) == 1 {
		delete(table, path[0])
		return value
	}

	inner, isTable := value.(map[string]any)
	value = take(inner, path[1:])
	if isTable && len(inner) == 0 {
		delete(table, path[0])
	}
	return value
}

func (d *tomlDocument) add(entry Entry, ours bool) (bool, []Entry, error) {
	table, _, err := d.split(entry.Path)
	switch {
	case err != nil:
		return false, nil, err
	case table != nil && !ours && !equalJSON(table, entry.Value):
		return false, nil, errTaken(entry)
	case table != nil:
		return false, nil, nil
	}

	var fields map[string]json.RawMessage
	if err := json.Unmarshal(entry.Value, &fields); err != nil {
		return false, nil, err
	}
	// The table opens with a line break and lacks a last one if the file does, so removal restores it.
	lines := []string{"", "[" + strings.Join(entry.Path, ".") + "]"}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		lines = append(lines, name+" = "+string(fields[name])) // JSON's strings, numbers and lists are TOML's too.
	}
	if d.text == "" || strings.HasSuffix(d.text, "\n") {
		lines = append(lines, "")
	}

	d.text += strings.Join(lines, lineEnding([]byte(d.text)))
	if _, _, err := d.split(nil); err != nil {
		return false, nil, fmt.Errorf("%s is written inline, so no table can be added to it", entry.Path[0])
	}
	return true, nil, nil
}

func (d *tomlDocument) remove(entry Entry) error {
	_, before, err := d.split(entry.Path)
	if err != nil {
		return err
	}
	header := "[" + strings.Join(entry.Path, ".")
	d.removeTables(header)

	table, after, err := d.split(entry.Path)
	if err != nil || table != nil || after != before {
		return errors.New(header + "] has been rewritten in a form that is safer to delete by hand")
	}
	return nil
}

// removeTables drops the lines of a table and of those inside it, and the blank line before each. Comments stay.
func (d *tomlDocument) removeTables(header string) {
	ending := lineEnding([]byte(d.text))
	var kept []string
	inside := false
	for line := range strings.SplitSeq(d.text, ending) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "[") {
			inside = strings.HasPrefix(trimmed, header+"]") || strings.HasPrefix(trimmed, header+".")
			if last := len(kept) - 1; inside && last >= 0 && kept[last] == "" {
				kept = kept[:last]
			}
		}
		if !inside || trimmed == "" || strings.HasPrefix(trimmed, "#") {
			kept = append(kept, line)
		}
	}
	d.text = strings.Join(kept, ending)
}

func (d *tomlDocument) finish(parents []Entry) []byte {
	text := []byte(d.text)
	if len(parents) > 0 && len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	return append([]byte{}, text...)
}
