package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"agentgram/internal/home"
)

type jsonDocument struct {
	root         hujson.Value
	bom          []byte
	blank        []byte // the text, if it was no more than space
	indent, line string
}

func parseJSON(text []byte, comments bool) (*jsonDocument, error) {
	body := home.TrimBOM(text)
	d := &jsonDocument{bom: text[:len(text)-len(body)], indent: "  ", line: lineEnding(text)}
	if len(bytes.TrimSpace(body)) == 0 {
		d.blank, body = append([]byte{}, text...), []byte("{}\n")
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

// find returns the value at path, or nil.
func (d *jsonDocument) find(path []string) *hujson.Value {
	value := &d.root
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
		text := json.RawMessage("{}")
		if last && entry.InList {
			text = json.RawMessage("[]")
		} else if last {
			text, added = entry.Value, true
		}
		if !added {
			parents = append(parents, Entry{File: entry.File, Path: path})
		}
		name := hujson.Value{BeforeExtra: d.newLine(depth), Value: hujson.String(path[depth-1])}
		value := d.layOut(text, depth)
		value.BeforeExtra = hujson.Extra(" ")
		if len(object.Members) == 0 && len(object.AfterExtra) == 0 {
			object.AfterExtra = d.newLine(depth - 1)
		}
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
	element.BeforeExtra = d.newLine(depth)
	if len(list.Elements) == 0 && len(list.AfterExtra) == 0 {
		list.AfterExtra = d.newLine(depth - 1)
	}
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
		comments := object.Members[at].Name.BeforeExtra
		object.Members = slices.Delete(object.Members, at, at+1)
		object.AfterExtra = d.closeUp(comments, object.AfterExtra, len(object.Members), depth-1)
	} else if list, ok := d.find(entry.Path).Value.(*hujson.Array); ok {
		if at := slices.IndexFunc(list.Elements, func(element hujson.Value) bool { return holds(element, entry.Value) }); at >= 0 {
			comments := list.Elements[at].BeforeExtra
			list.Elements = slices.Delete(list.Elements, at, at+1)
			list.AfterExtra = d.closeUp(comments, list.AfterExtra, len(list.Elements), depth)
		}
	}
	return nil
}

// closeUp gives the space before a closing bracket after a removal. It keeps a comment that stood
// before what was removed, and takes back the line that add opened in an empty pair of brackets.
func (d *jsonDocument) closeUp(removed, closing hujson.Extra, left, depth int) hujson.Extra {
	if !removed.IsStandard() {
		return slices.Concat(removed, closing)
	}
	if left == 0 && bytes.Equal(closing, d.newLine(depth)) {
		return nil
	}
	return closing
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
	if d.blank != nil && isEmpty(d.root) {
		return d.blank
	}
	return slices.Concat(d.bom, d.root.Pack())
}

func isEmpty(value hujson.Value) bool {
	text := strings.Join(strings.Fields(value.String()), "")
	return text == "{}" || text == "[]"
}
