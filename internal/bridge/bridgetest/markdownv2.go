package bridgetest

import (
	"errors"
	"fmt"
	"strings"
)

// entity is a style, the mark that closes it, and where in the text it began.
type entity struct {
	style, closer string
	from          int
}

type markdownReader struct {
	rest   string
	text   []byte
	open   []entity
	styles []string
}

// ParseMarkdownV2 reads text by Telegram's rules. It returns what a reader sees, and each styled
// piece as "style:text".
func ParseMarkdownV2(source string) (text string, styles []string, err error) {
	r := markdownReader{rest: source}
	for r.rest != "" {
		if err := r.step(); err != nil {
			return "", nil, err
		}
	}

	if len(r.open) > 0 {
		return "", nil, fmt.Errorf("can't find end of %s entity", r.open[0].style)
	}
	return string(r.text), r.styles, nil
}

// step reads one byte of text, or one mark.
func (r *markdownReader) step() error {
	var innermost entity
	if len(r.open) > 0 {
		innermost = r.open[len(r.open)-1]
	}
	reserved := "_*[]()~`>#+-=|{}.!"
	if innermost.style == "code" || innermost.style == "pre" {
		reserved = "`"
	}

	next := r.rest[0]
	opensUnderline := innermost.closer == "_" && strings.HasPrefix(r.rest, "__")
	switch {
	case next == '\\' && len(r.rest) > 1 && r.rest[1] > 0 && r.rest[1] < 127:
		r.text = append(r.text, r.rest[1])
		r.rest = r.rest[2:]
	case strings.IndexByte(reserved, next) < 0:
		r.text = append(r.text, next)
		r.rest = r.rest[1:]
	case innermost.closer != "" && strings.HasPrefix(r.rest, innermost.closer) && !opensUnderline:
		return r.closeEntity(innermost)
	default:
		return r.openEntity()
	}
	return nil
}

func (r *markdownReader) openEntity() error {
	marks := []struct{ style, opener, closer string }{
		{"link", "[", "]"}, {"pre", "```", "```"}, {"underline", "__", "__"}, {"spoiler", "||", "||"},
		{"code", "`", "`"}, {"italic", "_", "_"}, {"bold", "*", "*"}, {"strike", "~", "~"},
	}
	for _, mark := range marks {
		rest, found := strings.CutPrefix(r.rest, mark.opener)
		if !found {
			continue
		}

		language, body, hasLines := strings.Cut(rest, "\n")
		if mark.style == "pre" && hasLines && !strings.ContainsAny(language, " `") {
			rest = body
		}
		r.open = append(r.open, entity{style: mark.style, closer: mark.closer, from: len(r.text)})
		r.rest = rest
		return nil
	}
	return fmt.Errorf("character '%c' is reserved and must be escaped with the preceding '\\'", r.rest[0])
}

func (r *markdownReader) closeEntity(e entity) error {
	r.rest = r.rest[len(e.closer):]
	r.open = r.open[:len(r.open)-1]

	if e.style == "link" {
		url, rest, err := cutURL(r.rest)
		if err != nil {
			return err
		}
		r.rest = rest
		e.style += " " + url
	}
	r.styles = append(r.styles, e.style+":"+string(r.text[e.from:]))
	return nil
}

func cutURL(source string) (url, rest string, err error) {
	if !strings.HasPrefix(source, "(") {
		return "", source, nil
	}
	var out []byte
	for i := 1; i < len(source); i++ {
		if source[i] == ')' {
			return string(out), source[i+1:], nil
		}
		if source[i] == '\\' && i+1 < len(source) {
			i++
		}
		out = append(out, source[i])
	}
	return "", "", errors.New("can't find end of a URL")
}
