package markup

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Syntax is one chat app's way of writing styles. Empty fields leave that style out.
type Syntax struct {
	Italic, Bold, Strike string
	// Prose escapes ordinary text; Code and Block write a whole span.
	Prose func(text string) string
	Code  func(text string) string
	Block func(language, text string) string
	// Link returns what goes before and after a link's label.
	Link func(url string) (before, after string)
}

// LinkInBrackets writes links for apps that have no syntax for them.
func LinkInBrackets(url string) (before, after string) { return "", " (" + url + ")" }

var markedWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\S*\b__\w+__\b\S*|\S*/_\w+_\b\S*`)
})

// ProtectNames writes names such as pkg/__init__.py as code. It is for apps that have no way to escape an
// underscore, and would read those as italics.
func ProtectNames(prose string) string {
	return markedWord().ReplaceAllString(prose, "`$0`")
}

type mark struct{ before, after string }

// Write renders text so that every mark opened in it is also closed in it.
func (s Syntax) Write(text Text) string {
	var out strings.Builder
	var open []mark
	closeTo := func(depth int) {
		for _, m := range slices.Backward(open[depth:]) {
			out.WriteString(m.after)
		}
		open = open[:depth]
	}

	for _, span := range text {
		// The marks that this span shares with the last stay open.
		wanted := s.marks(span.Style)
		shared := 0
		for shared < min(len(open), len(wanted)) && open[shared] == wanted[shared] {
			shared++
		}

		closeTo(shared)
		for _, m := range wanted[shared:] {
			out.WriteString(m.before)
		}
		open = wanted
		out.WriteString(s.content(span))
	}
	closeTo(0)
	return out.String()
}

// marks puts italic outermost, so that it never closes and reopens at one place: Telegram
// would read the two underscores as an underline.
func (s Syntax) marks(style Style) []mark {
	var marks []mark
	if style.Italic {
		marks = append(marks, mark{s.Italic, s.Italic})
	}
	if style.Bold {
		marks = append(marks, mark{s.Bold, s.Bold})
	}
	if style.Strike {
		marks = append(marks, mark{s.Strike, s.Strike})
	}
	if style.URL != "" {
		before, after := s.Link(style.URL)
		marks = append(marks, mark{before, after})
	}
	return marks
}

func (s Syntax) content(span Span) string {
	switch {
	case span.Block && s.Block != nil:
		return s.Block(span.Language, span.Text)
	case span.Code && s.Code != nil:
		return s.Code(span.Text)
	case s.Prose != nil:
		return s.Prose(span.Text)
	}
	return span.Text
}
