package telegram

import "unicode/utf16"

// words are a message's text, with what its entities add to the meaning: a link's address, and
// that something is struck out.
type words struct {
	units []uint16
	// before and after hold what is written around the unit at an offset.
	before, after map[int]string
}

func (m message) words() words {
	w := words{units: utf16.Encode([]rune(m.text())), before: map[int]string{}, after: map[int]string{}}
	for _, e := range m.entities() {
		start, end := w.bounds(e)
		switch {
		case start == end:
		case e.Type == "text_link" && e.URL != string(utf16.Decode(w.units[start:end])):
			w.after[end-1] += " (" + e.URL + ")"
		case e.Type == "strikethrough":
			w.before[start] += "~~"
			w.after[end-1] += "~~"
		}
	}
	return w
}

// bounds keeps an entity inside the text.
func (w words) bounds(e entity) (start, end int) {
	start = min(max(e.Offset, 0), len(w.units))
	return start, start + min(max(e.Length, 0), len(w.units)-start)
}

func (w words) all() string { return w.between(0, len(w.units)) }

func (w words) between(start, end int) string {
	var units []uint16
	for i := start; i < end; i++ {
		units = append(units, utf16.Encode([]rune(w.before[i]))...)
		units = append(units, w.units[i])
		units = append(units, utf16.Encode([]rune(w.after[i]))...)
	}
	return string(utf16.Decode(units))
}
