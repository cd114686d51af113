package markdown

import (
	"regexp"
	"sync"

	"github.com/microcosm-cc/bluemonday"
)

// policy admits exactly what our renderer writes. It is the second line of defence: no author's
// markup gets as far as this.
var policy = sync.OnceValue(func() *bluemonday.Policy {
	only := func(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }

	p := bluemonday.NewPolicy()
	p.AllowElements("p", "br", "hr", "em", "strong", "del", "blockquote", "ul", "ol", "li", "pre", "code",
		"table", "thead", "tbody", "tr", "th", "td", "details", "summary")
	p.AllowURLSchemes("http", "https", "mailto")
	p.AllowRelativeURLs(true)
	p.AllowAttrs("href").Matching(only(`(?i:https?://|mailto:).*|/t/\d+`)).OnElements("a")
	p.AllowAttrs("title").OnElements("a")
	p.AllowAttrs("dir").Matching(only("ltr|rtl")).Globally()
	p.AllowAttrs("rel").Matching(only(linkRel)).OnElements("a")
	p.AllowAttrs("class").Matching(only(`md-[a-z]+( md-h[1-6])?|chroma`)).
		OnElements("p", "a", "br", "ol", "li", "div", "pre", "details")
	p.AllowAttrs("class").Matching(only(`[kscm]|kt|n[fbtv]|line( g[idhu])?|md-aside`)).OnElements("span")
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("value").Matching(bluemonday.Integer).OnElements("li")
	p.AllowAttrs("align").Matching(only("left|center|right")).OnElements("th", "td")
	p.AllowAttrs("tabindex").Matching(only("0")).OnElements("pre", "div")
	p.AllowAttrs("role").Matching(only("group")).OnElements("div")
	p.AllowAttrs("aria-label").OnElements("div", "input")
	p.AllowAttrs("type").Matching(only("checkbox")).OnElements("input")
	p.AllowAttrs("disabled", "checked").OnElements("input")
	return p
})
