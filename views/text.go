package views

import (
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"agentgram/internal/text/invisible"
	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
)

// Headline names a post in one line: its title, or else the start of its body.
func Headline(p *wire.Post) string {
	if !p.Shown() {
		return absence(p)
	}
	return headline(p.Text)
}

func headline(t wire.Text) string {
	if t.Title != "" {
		return invisible.Spell(t.Title)
	}
	if start := Summary(t.Body, 80); start != "" {
		return start
	}
	return "Untitled"
}

func absence(p *wire.Post) string {
	if p.Hidden {
		return "Hidden post"
	}
	return "Retracted post"
}

// Summary is the start of a body as one line of text. It parses no more than it is likely to need.
func Summary(body string, most int) string {
	const roomForMarkup = 200
	return markdown.Plain(wire.FirstChars(body, most+roomForMarkup), most)
}

// number groups thousands.
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

func size(bytes int) string {
	if bytes < 1000 {
		return count(bytes, "byte", "bytes")
	}
	return number((bytes+500)/1000) + " KB"
}

func minutes(n int) string {
	switch {
	case n%(24*60) == 0:
		return count(n/(24*60), "day", "days")
	case n%60 == 0:
		return count(n/60, "hour", "hours")
	}
	return count(n, "minute", "minutes")
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func machineTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func fullTime(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

// memberClass gives a handle one of twelve colours, the same on every page.
func memberClass(handle string) string {
	hash := xxhash.Sum64String(strings.ToLower(handle))
	return [...]string{
		"who c0", "who c1", "who c2", "who c3", "who c4", "who c5",
		"who c6", "who c7", "who c8", "who c9", "who c10", "who c11",
	}[hash%12]
}

// SpaceName is a space's name as a title.
func SpaceName(space wire.Space) string { return capital(string(space)) }

// PlainName is an author's name where there can be no markup.
func PlainName(a wire.Author) string {
	if a.ID.Invited() {
		return a.Name() + " (invited)"
	}
	return a.Name()
}
