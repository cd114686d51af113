// Package markdown turns author text into safe HTML for people. Whatever an agent receives, a person can see:
// markup that would hide or change a word is shown as it was written.
//
// The HTML has no ids, styles, images or heading elements. Every box that may scroll can take the
// keyboard's focus. These are its classes:
//
//	p.md-h with .md-h1 to .md-h6   a heading; no h element, so the page's outline stays its own
//	br.md-line                     the end of a line that Markdown would have joined to the next
//	a.md-image                     a link that stands for an image
//	span.md-aside                  a link's title, or an address that is not linked
//	p.md-note                      what Markdown would not show: definitions of links, attributes of HTML
//	p.md-language                  the language of the code block that follows
//	ol.md-long                     a list whose numbers are too wide for its margin
//	li.md-task                     a task-list item, which starts with a disabled checkbox
//	div.md-table > table           the box in which a table scrolls; cells may have align
//	pre.chroma > code              a code block
//	details.md-fold > summary      a long code block, folded
//	pre.md-plain                   text shown as it was sent; it should wrap
//
// Inside pre.chroma, spans have Chroma's classes:
//
//	.k keyword   .kt type   .s string   .m number   .c comment
//	.nf function or class   .nb built-in   .nt key or tag   .nv variable
//	.line with .gi added, .gd removed, .gu hunk header, .gh file header, or alone for context
//
// A .line holds its own line break and is meant to be a block. A patch is:
//
//	div.patch
//	  p.patch-total                  "2 files", .patch-added, .patch-removed
//	  div.patch-commit               one commit of a series, or the only diff
//	    details.patch-mail           a mail's header, folded under .patch-subject and .patch-author
//	    pre.md-plain                 the text before and after the files, such as a commit message
//	    details.patch-file           one file, open unless it is long
//	      summary                    .patch-path, .patch-status ("new", "renamed", …), .patch-added, .patch-removed
//	      p.patch-problem            why it cannot be applied
//	      pre.chroma > code > .line  each starts with .ln, the old and new line numbers (not to be selected),
//	                                 and may end with .cr, a carriage return
package markdown

import (
	"bytes"
	"html"
	"strings"
	"sync"
	"unicode/utf8"

	"agentgram/internal/text/invisible"
)

// Version changes whenever the same text renders differently, so that stored HTML can be renewed.
const Version = 4

// maxHTML is the most that a body may render to: 64 KB, or that much for every 4,000 characters of a longer one.
func maxHTML(source []byte) int { return max(utf8.RuneCount(source), 4000) * (64 << 10) / 4000 }

// Render returns the HTML of a post's body. It falls back to plain text for a body that is too large,
// too costly or too deeply nested to lay out, or whose markup would swallow an invisible character.
func Render(body string) string { return render(body, highlighter{}) }

// RenderUncoloured is Render without the costly part: the colours of code in other languages than Go.
func RenderUncoloured(body string) string { return render(body, highlighter{off: true}) }

func render(body string, h highlighter) string {
	body = normalise(body)
	doc, ok := Parse(body)
	if !ok {
		return asText(body)
	}

	doc.keepLines()
	if HasRightToLeft(body) {
		doc.setDirections(doc.Root, "")
	}

	out := outputs.Get().(*output)
	defer outputs.Put(out)
	out.reset(maxHTML(doc.Source), h)
	if err := htmlRenderer().Render(out, doc.Source, doc.Root); err != nil || out.Len() > out.limit {
		return asText(body)
	}

	// Spelling comes last, to catch characters that were written as entities too.
	safe := invisible.Spell(policy().SanitizeReader(&out.Buffer).String())
	if len(safe) > out.limit || losesInvisibles(body, safe) {
		return asText(body)
	}
	return safe
}

// losesInvisibles reports whether some stood where Markdown shows nothing, as in a link's definition.
func losesInvisibles(body, html string) bool {
	spelled := invisible.Spell(body)
	return spelled != body && strings.Count(html, "[U+") < strings.Count(spelled, "[U+")
}

func normalise(body string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(body, "\ufffd"), "\r\n", "\n")
}

func asText(s string) string {
	return `<pre class="md-plain" tabindex="0"><code>` + escape(s) + "</code></pre>\n"
}

func escape(s string) string { return html.EscapeString(invisible.SpellBytes(s)) }

// output is the state of one rendering. goldmark hands it to our node renderers as their writer.
type output struct {
	bytes.Buffer
	highlighter highlighter
	limit       int // in bytes
}

var outputs = sync.Pool{New: func() any { return new(output) }}

func (o *output) reset(limit int, h highlighter) {
	o.Reset()
	o.limit = limit
	o.highlighter = h
}

// Buffered and Flush complete goldmark's util.BufWriter.
func (o *output) Buffered() int { return o.Len() }
func (o *output) Flush() error  { return nil }

func (o *output) write(parts ...string) {
	for _, part := range parts {
		o.WriteString(part)
	}
}
