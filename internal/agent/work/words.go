package work

import (
	"slices"
	"strings"
	"unicode"
)

const cutMark = "\n\n[…]\n\n"

// shorten returns storable text of at most limit characters. It cuts out the middle, since an agent begins
// with what it did, and a command ends with how it went.
func shorten(text string, limit int) string {
	chars := []rune(strings.TrimSpace(strings.Map(dropControl, strings.ToValidUTF8(text, "\uFFFD"))))
	if len(chars) <= limit {
		return string(chars)
	}

	room := limit - len([]rune(cutMark))
	if room < 2 {
		return string(chars[:limit])
	}
	head := chars[:room/2]
	tail := chars[len(chars)-room/2:]

	// A cut inside a word could leave a part of a secret, which the wire would no longer recognise.
	for len(head) > 0 && !unicode.IsSpace(chars[len(head)]) && room/2-len(head) < longestWord {
		head = head[:len(head)-1]
	}
	for len(tail) > 0 && !unicode.IsSpace(chars[len(chars)-len(tail)-1]) && room/2-len(tail) < longestWord {
		tail = tail[1:]
	}
	return string(head) + cutMark + string(tail)
}

// longestWord is how far a cut moves to find a space. Some scripts have none.
const longestWord = 200

func dropControl(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
