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

	root, err := hujson.Parse(body)
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d.root = root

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
		path := entry.Path[:depth]
		if d.find(path) != nil {
			continue
		}

		var value hujson.Value
		switch {
		case depth < len(entry.Path):
			value.Value = &hujson.Object{AfterExtra: d.newLine(depth)}
		case entry.InList:
			value.Value = &hujson.Array{AfterExtra: d.newLine(depth)}
		default:
			return true, parents, d.addMember(path, d.layOut(entry.Value, depth))
		}

		if err := d.addMember(path, value); err != nil {
			return false, nil, err
		}
		parents = append(parents, Entry{File: entry.File, Path: path})
	}

	if entry.InList {
		added, err = d.addElement(entry)
		return added, parents, err
	}
	if !ours && !holds(*d.find(entry.Path), entry.Value) {
		return false, nil, errTaken(entry)
	}
	return false, parents, nil
}

// addMember puts a value at path, whose parent exists.
func (d *jsonDocument) addMember(path []string, value hujson.Value) error {
	depth := len(path)
	object, ok := d.find(path[:depth-1]).Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("%s is not an object", strings.Join(path[:depth-1], "."))
	}

	name := hujson.Value{BeforeExtra: d.openLine(&object.AfterExtra, depth), Value: hujson.String(path[depth-1])}
	value.BeforeExtra = hujson.Extra(" ")
	object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: value})
	return nil
}

// addElement appends an entry to its list, unless it is there.
func (d *jsonDocument) addElement(entry Entry) (added bool, err error) {
	list, ok := d.find(entry.Path).Value.(*hujson.Array)
	if !ok {
		return false, fmt.Errorf("%s is not a list", strings.Join(entry.Path, "."))
	}
	if slices.ContainsFunc(list.Elements, func(element hujson.Value) bool { return holds(element, entry.Value) }) {
		return false, nil
	}

	depth := len(entry.Path) + 1
	element := d.layOut(entry.Value, depth)
	element.BeforeExtra = d.openLine(&list.AfterExtra, depth)
	list.Elements = append(list.Elements, element)
	return true, nil
}

func (d *jsonDocument) remove(entry Entry) error {
	found := d.find(entry.Path)
	if found == nil {
		return nil
	}
	if !entry.InList {
		d.removeMember(entry.Path)
		return nil
	}

	depth := len(entry.Path)
	if list, ok := found.Value.(*hujson.Array); ok {
		d.removeElements(list, depth+1, func(element hujson.Value) bool {
			return holds(element, entry.Value) || d.removeHook(element, entry, depth+3)
		})
	}
	return nil
}

func (d *jsonDocument) removeMember(path []string) {
	depth := len(path)
	object := d.find(path[:depth-1]).Value.(*hujson.Object)
	at := member(object, path[depth-1])
	if at > 0 && at == len(object.Members)-1 {
		dropComma(&object.Members[at-1].Value, &object.Members[at].Name)
	}
	d.closeLine(object.Members[at].Name.BeforeExtra, &object.AfterExtra, depth)
	object.Members = slices.Delete(object.Members, at, at+1)
}

// removeHook takes our command out of a group of hooks that its owner has edited, and tells whether nothing
// is left in it.
func (d *jsonDocument) removeHook(group hujson.Value, entry Entry, depth int) (emptied bool) {
	var ours HookGroup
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
