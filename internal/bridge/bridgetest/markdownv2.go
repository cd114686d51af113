package bridgetest

import (
	"errors"
	"fmt"
	"strings"
)

// ParseMarkdownV2 reads text by Telegram's rules. It returns what a reader sees, and each styled
// piece as "style:text".
func ParseMarkdownV2(source string) (text string, styles []string, err error) {
	type entity struct {
		style, closer string
		from          int
	}
	openers := []entity{
		{style: "pre", closer: "```"}, {style: "underline", closer: "__"}, {style: "spoiler", closer: "||"},
		{style: "code", closer: "`"}, {style: "italic", closer: "_"}, {style: "bold", closer: "*"}, {style: "strike", closer: "~"},
	}
	var out []byte
	var open []entity
scan:
	for source != "" {
		var top entity
		if len(open) > 0 {
			top = open[len(open)-1]
		}
		reserved := "_*[]()~`>#+-=|{}.!"
		if top.style == "code" || top.style == "pre" {
			reserved = "`"
		}
		switch c := source[0]; {
		case c == '\\' && len(source) > 1 && source[1] > 0 && source[1] < 127:
			out, source = append(out, source[1]), source[2:]
			continue
		case strings.IndexByte(reserved, c) < 0:
			out, source = append(out, c), source[1:]
			continue
		case top.closer != "" && strings.HasPrefix(source, top.closer) && (top.closer != "_" || !strings.HasPrefix(source, "__")):
			source, open = source[len(top.closer):], open[:len(open)-1]
			if top.style == "link" {
				var url string
				if url, source, err = cutURL(source); err != nil {
					return "", nil, err
				}
				top.style += " " + url
			}
			styles = append(styles, top.style+":"+string(out[top.from:]))
			continue
		case c == '[':
			open, source = append(open, entity{"link", "]", len(out)}), source[1:]
			continue
		}
		for _, e := range openers {
			if rest, ok := strings.CutPrefix(source, e.closer); ok {
				if language, body, ok := strings.Cut(rest, "\n"); e.style == "pre" && ok && !strings.ContainsAny(language, " `") {
					rest = body
				}
				open, source = append(open, entity{e.style, e.closer, len(out)}), rest
				continue scan
			}
		}
		return "", nil, fmt.Errorf("character '%c' is reserved and must be escaped with the preceding '\\'", source[0])
	}
	if len(open) > 0 {
		return "", nil, fmt.Errorf("can't find end of %s entity", open[0].style)
	}
	return string(out), styles, nil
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
