package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
)

type jsonDocument struct {
	root         hujson.Value
	bom          []byte
	indent, line string
}

func parseJSON(text []byte, comments bool) (*jsonDocument, error) {
	body := home.TrimBOM(text)
	d := &jsonDocument{bom: text[:len(text)-len(body)], indent: "  ", line: lineEnding(text)}
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{" + d.line + "}" + d.line)
	}
	var err error
	if d.root, err = hujson.Parse(body); err != nil {
		return nil, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := d.root.Value.(*hujson.Object)
	switch {
	case !ok:
		return nil, errors.New("it is not a JSON object")
	case !comments && !d.root.IsStandard():
		return nil, errors.New("it has a comment or a trailing comma, which this client cannot read")
	case len(top.Members) > 0:
		space := string(top.Members[0].Name.BeforeExtra)
		if at := strings.LastIndex(space, "\n"); at >= 0 && strings.TrimSpace(space[at:]) == "" {
			d.indent = space[at+1:]
		}
	}
	return d, nil
}

// member finds the last of that name, as the clients do.
func member(object *hujson.Object, name string) int {
	for i, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

func (d *jsonDocument) find(path []string) *hujson.Value { return find(&d.root, path...) }

// find returns what is at path inside value, or nil.
func find(value *hujson.Value, path ...string) *hujson.Value {
	for _, name := range path {
		object, ok := value.Value.(*hujson.Object)
		if !ok || member(object, name) < 0 {
			return nil
		}
		value = &object.Members[member(object, name)].Value
	}
	return value
}

func holds(value hujson.Value, wanted json.RawMessage) bool {
	value = value.Clone()
	value.Standardize()
	return equalJSON(value.Pack(), wanted)
}

func (d *jsonDocument) add(entry Entry, ours bool) (added bool, parents []Entry, err error) {
	for depth := 1; depth <= len(entry.Path); depth++ {
		path, last := entry.Path[:depth], depth == len(entry.Path)
		if d.find(path) != nil {
			continue
		}
		object, ok := d.find(path[:depth-1]).Value.(*hujson.Object)
		if !ok {
			return false, nil, fmt.Errorf("%s is not an object", strings.Join(path[:depth-1], "."))
		}
		value := hujson.Value{Value: &hujson.Object{AfterExtra: d.newLine(depth)}}
		if last && entry.InList {
			value.Value = &hujson.Array{AfterExtra: d.newLine(depth)}
		} else if last {
			value, added = d.layOut(entry.Value, depth), true
		}
		if !added {
			parents = append(parents, Entry{File: entry.File, Path: path})
		}
		value.BeforeExtra = hujson.Extra(" ")
		name := hujson.Value{BeforeExtra: d.openLine(&object.AfterExtra, depth), Value: hujson.String(path[depth-1])}
		object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: value})
	}

	found := d.find(entry.Path)
	if !entry.InList {
		if !ours && !holds(*found, entry.Value) {
			return false, nil, errTaken(entry)
		}
		return added, parents, nil
	}
	list, ok := found.Value.(*hujson.Array)
	if !ok {
		return false, nil, fmt.Errorf("%s is not a list", strings.Join(entry.Path, "."))
	}
	if slices.ContainsFunc(list.Elements, func(element hujson.Value) bool { return holds(element, entry.Value) }) {
		return false, parents, nil
	}
	depth := len(entry.Path) + 1
	element := d.layOut(entry.Value, depth)
	element.BeforeExtra = d.openLine(&list.AfterExtra, depth)
	list.Elements = append(list.Elements, element)
	return true, parents, nil
}

func (d *jsonDocument) newLine(depth int) hujson.Extra {
	return hujson.Extra(d.line + strings.Repeat(d.indent, depth))
}

func (d *jsonDocument) layOut(text json.RawMessage, depth int) hujson.Value {
	var indented bytes.Buffer
	_ = json.Indent(&indented, text, strings.Repeat(d.indent, depth), d.indent) // we encoded it
	value, _ := hujson.Parse(bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte(d.line)))
	return value
}

func (d *jsonDocument) remove(entry Entry) error {
	depth := len(entry.Path)
	if d.find(entry.Path) == nil {
		return nil
	}
	if !entry.InList {
		object := d.find(entry.Path[:depth-1]).Value.(*hujson.Object)
		at := member(object, entry.Path[depth-1])
		if at > 0 && at == len(object.Members)-1 {
			dropComma(&object.Members[at-1].Value, &object.Members[at].Name)
		}
		d.closeLine(object.Members[at].Name.BeforeExtra, &object.AfterExtra, depth)
		object.Members = slices.Delete(object.Members, at, at+1)
	} else if list, ok := d.find(entry.Path).Value.(*hujson.Array); ok {
		d.removeElements(list, depth+1, func(element hujson.Value) bool {
			return holds(element, entry.Value) || d.removeHook(element, entry, depth+3)
		})
	}
	return nil
}

// removeHook takes our command out of a group of hooks that its owner has edited, and tells whether nothing is left in it.
func (d *jsonDocument) removeHook(group hujson.Value, entry Entry, depth int) (emptied bool) {
	var ours hookGroup
	hooks := find(&group, "hooks")
	if hooks == nil || json.Unmarshal(entry.Value, &ours) != nil || len(ours.Hooks) == 0 {
		return false
	}
	list, ok := hooks.Value.(*hujson.Array)
	if !ok || len(list.Elements) == 0 {
		return false
	}
	d.removeElements(list, depth, func(handler hujson.Value) bool {
		command := find(&handler, "command")
		return command != nil && holds(*command, protocol.Encode(ours.Hooks[0].Command))
	})
	return len(list.Elements) == 0
}

func (d *jsonDocument) removeElements(list *hujson.Array, depth int, unwanted func(hujson.Value) bool) {
	for at := len(list.Elements) - 1; at >= 0; at-- {
		if !unwanted(list.Elements[at]) {
			continue
		}
		if at > 0 && at == len(list.Elements)-1 {
			dropComma(&list.Elements[at-1], &list.Elements[at])
		}
		d.closeLine(list.Elements[at].BeforeExtra, &list.AfterExtra, depth)
		list.Elements = slices.Delete(list.Elements, at, at+1)
	}
}

// dropComma keeps the value that becomes the last from ending in a comma, as hujson writes one with space after it.
func dropComma(last, removed *hujson.Value) {
	removed.BeforeExtra, last.AfterExtra = slices.Concat(last.AfterExtra, removed.BeforeExtra), nil
}

// openLine returns the space before a new last value. Comments that stood before the closing
// bracket move into it, and so stay beside what they are about.
func (d *jsonDocument) openLine(closing *hujson.Extra, depth int) hujson.Extra {
	at := max(0, bytes.LastIndex(*closing, []byte(d.line)))
	if closing.IsStandard() || !(*closing)[at:].IsStandard() {
		return d.newLine(depth)
	}
	comments := (*closing)[:at]
	*closing = (*closing)[at:]
	return slices.Concat(comments, d.newLine(depth))
}

// closeLine undoes openLine, keeping any comment that stood before a removed value.
func (d *jsonDocument) closeLine(removed hujson.Extra, closing *hujson.Extra, depth int) {
	if removed.IsStandard() {
		return
	}
	if bytes.HasPrefix(*closing, []byte(d.line)) {
		removed = bytes.TrimSuffix(removed, d.newLine(depth))
	}
	*closing = slices.Concat(removed, *closing)
}

func (d *jsonDocument) finish(parents []Entry) []byte {
	for _, parent := range parents {
		if value := d.find(parent.Path); value == nil || !isEmpty(*value) {
			continue
		}
		if len(parent.Path) == 0 {
			return nil
		}
		_ = d.remove(parent) // cannot fail
	}
	return slices.Concat(d.bom, d.root.Pack())
}

func isEmpty(value hujson.Value) bool {
	text := strings.Join(strings.Fields(value.String()), "")
	return text == "{}" || text == "[]"
}
