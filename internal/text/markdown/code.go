package markdown

import (
	"html"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"

	"agentgram/internal/text/patch"
)

// foldCodeAfter is the number of lines of the longest code block that is shown unfolded.
const foldCodeAfter = 40

const (
	openCode  = `<pre class="chroma" tabindex="0"><code>`
	closeCode = "</code></pre>"
)

func (o *output) codeBlock(source []byte, n ast.Node, entering bool) {
	if !entering {
		return
	}

	code := string(n.Lines().Value(source))
	lines := n.Lines().Len()
	if info := infoOf(n, source); isLanguageName(info) {
		o.write(`<p class="md-language">`, info, "</p>")
	}
	if lines > foldCodeAfter {
		start := shorten(strings.Join(strings.Fields(code), " "), 60)
		o.write(`<details class="md-fold"><summary>`, count(lines, "line"))
		o.write(": <code>", html.EscapeString(start), "</code></summary>")
	}

	o.write(openCode)
	if language := Language(n, source); isDiff(language, code) {
		o.diff(code)
	} else {
		o.tokens(o.highlighter.split(language, code))
	}
	o.write(closeCode)

	if lines > foldCodeAfter {
		o.write("</details>")
	}
	o.write("\n")
}

// Language reads a code block's language, in lower case, from an info string such as "Go", "rust,no_run" or
// "js:app.js". It is empty unless it looks like the name of one.
func Language(n ast.Node, source []byte) string {
	fenced, ok := n.(*ast.FencedCodeBlock)
	if !ok {
		return ""
	}
	return languageIn(string(fenced.Language(source)))
}

func languageIn(info string) string {
	language := strings.ToLower(strings.TrimSpace(info))
	if end := strings.IndexAny(language, ",:{ "); end >= 0 {
		language = language[:end]
	}
	if !isLanguageName(language) {
		return ""
	}
	return language
}

func isLanguageName(word string) bool {
	const longest = 24
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+#-"
	return word != "" && len(word) <= longest && strings.Trim(word, allowed) == ""
}

// infoOf is all that follows a code block's opening fence.
func infoOf(n ast.Node, source []byte) string {
	fenced, ok := n.(*ast.FencedCodeBlock)
	if !ok || fenced.Info == nil {
		return ""
	}
	return string(fenced.Info.Value(source))
}

func isDiff(language, code string) bool {
	if language != "" {
		return language == "diff" || language == "patch" || language == "udiff"
	}
	return strings.HasPrefix(code, "diff --git ") || strings.HasPrefix(code, "@@ -") ||
		strings.HasPrefix(code, "--- ") && strings.Contains(code, "\n+++ ")
}

// diff colours a diff in a post, which is often a sketch without headers.
func (o *output) diff(code string) {
	for _, line := range patch.Sketch(code) {
		o.write(`<span class="`, lineClass(line.Kind), `">`, html.EscapeString(line.Text), "\n</span>")
	}
}

// tokens joins neighbours of one class, which keeps the HTML small and emoji in one piece.
func (o *output) tokens(tokens []token) {
	open := ""
	for _, t := range append(tokens, token{}) {
		if t.class != open && open != "" {
			o.write("</span>")
		}
		if t.class != open && t.class != "" {
			o.write(`<span class="`, t.class, `">`)
		}
		open = t.class
		o.write(html.EscapeString(t.text))
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
