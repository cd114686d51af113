package setup

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

func (d *jsonDocument) newLine(depth int) hujson.Extra {
	return hujson.Extra(d.line + strings.Repeat(d.indent, depth))
}

func (d *jsonDocument) layOut(text json.RawMessage, depth int) hujson.Value {
	var indented bytes.Buffer
	_ = json.Indent(&indented, text, strings.Repeat(d.indent, depth), d.indent) // We encoded it.
	value, _ := hujson.Parse(bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte(d.line)))
	return value
}

// dropComma keeps the value that becomes the last from ending in a comma, as hujson writes one with space after it.
func dropComma(last, removed *hujson.Value) {
	removed.BeforeExtra = slices.Concat(last.AfterExtra, removed.BeforeExtra)
	last.AfterExtra = nil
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
