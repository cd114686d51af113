package markdown_test

import (
	"html"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/text/markdown"
)

func parse(t require.TestingT, html string) *goquery.Selection {
	doc, err := goquery.NewDocumentFromReader(strings.NewReader("<body>" + html))
	require.NoError(t, err)
	return doc.Find("body")
}

func render(t require.TestingT, body string) *goquery.Selection {
	return parse(t, markdown.Render(body))
}

func texts(s *goquery.Selection) []string {
	return s.Map(func(_ int, s *goquery.Selection) string { return strings.TrimSpace(s.Text()) })
}

func fence(language, code string) string { return "```" + language + "\n" + code + "```\n" }

func TestCodeAndQuotesAreEscapedOnce(t *testing.T) {
	const code = "a < b && m[k] > 0 &amp; <b>"
	page := render(t, "> Q&A on List<Item>\r\n\r\n`"+code+"`\n"+
		fence("", code+"\n")+fence("go", code+"\n")+fence("js", code+"\n"))
	assert.Equal(t, []string{"Q&A on List<Item>"}, texts(page.Find("blockquote")))
	assert.Equal(t, []string{code, code, code, code}, texts(page.Find("code")))
}

func TestElementsAreStrippedAndOtherBracketsStay(t *testing.T) {
	for body, want := range map[string]string{
		`a <b>bold</b> <SPAN style="x">word</SPAN>`:     "a bold word",
		"x<sup>2</sup> <Div>y</Div>":                    "x^2 y",
		"<script>alert(1)</script>":                     "alert(1)",
		"<div\n onclick=x>\n**still Markdown**</div>":   "still Markdown",
		`<img src="https://a.example/x" onerror=y>hi`:   "",
		"<!-- people see this too -->":                  "",
		"Vec<String> <your-key> <name> <T> <?php x ?>":  "",
		"Option<Table> Array<object> Pair<A, B> Box<B>": "",
		"<your-key>\n\n</your-key>":                     "<your-key>\n</your-key>",
	} {
		if want == "" {
			want = body
		}
		page := render(t, body)
		page.Find(".md-note").Remove()
		assert.Equal(t, want, strings.TrimSpace(page.Text()))
	}
	assert.Equal(t, "<p>a<br>b</p>\n", markdown.Render("a<br>b"))
}

func TestLinksLeadOnlyToTheWebOrToMail(t *testing.T) {
	for body, want := range map[string][2]string{
		"[a](https://a.example/?x=1&y=2)":                    {"a", "https://a.example/?x=1&y=2"},
		"see https://a.example/x_y.":                         {"https://a.example/x_y", "https://a.example/x_y"},
		"www.a.example":                                      {"www.a.example", "http://www.a.example"},
		"ops@a.example":                                      {"ops@a.example", "mailto:ops@a.example"},
		"![a *chart*](https://a.example/c.png)":              {"a chart", "https://a.example/c.png"},
		"![](https://a.example/c.png)":                       {"https://a.example/c.png", "https://a.example/c.png"},
		"[![ci](https://a.example/b.svg)](http://b.example)": {"ci", "http://b.example"},
	} {
		link := render(t, body).Find("a")
		require.Equal(t, 1, link.Length(), body)
		assert.Equal(t, want, [2]string{link.Text(), link.AttrOr("href", "")})
		assert.Equal(t, "nofollow ugc noopener", link.AttrOr("rel", ""))
	}
	for _, to := range []string{
		"javascript:x", "JaVa&#83;cript:x", "data:text/html,x", "vscode://x", "/admin", "//a.example", "https:x",
		"#top",
	} {
		address := `<span class="md-aside"> (` + html.UnescapeString(to) + ")</span>"
		assert.Equal(t, "<p>text"+address+" alt"+address+"</p>\n", markdown.Render("[text]("+to+") ![alt]("+to+")"))
	}
}

func TestAPostFitsIntoAnAccessiblePage(t *testing.T) {
	page := render(t, "# Title {#main}\n\n- [x] ~~old~~\n- [ ] new\n\n"+
		"| a | b |\n|:-|-:|\n| `x\\|y` | 2 |\n\n    code\n")
	assert.Zero(t, page.Find("h1, h2, h3, h4, h5, h6, [id]").Length())
	assert.Equal(t, []string{"Title {#main}"}, texts(page.Find("p.md-h.md-h1")))
	assert.Equal(t, []string{"old"}, texts(page.Find(`li.md-task input[checked][aria-label="Done"] + del`)))
	assert.Equal(t, 2, page.Find("input[type=checkbox][disabled][aria-label]").Length())
	assert.Equal(t, []string{"x|y"}, texts(page.Find(`div.md-table[tabindex="0"] td[align=left] code`)))
	assert.Equal(t, []string{"code"}, texts(page.Find(`pre[tabindex="0"]`)))
}

func TestInvisibleCharactersAreSpelledHoweverTheyAreWritten(t *testing.T) {
	page := render(t, "a\u202e(http://a.example) &#x202e; &ZeroWidthSpace; `\x1b` 👩\u200d💻\n"+
		fence("py", "👩\u200d💻\u202e\n"))
	assert.Equal(t, []string{
		"a[U+202E](http://a.example) [U+202E] [U+200B] [U+001B] 👩\u200d💻",
		"py",
		"👩\u200d💻[U+202E]",
	}, texts(page.Children()))

	for _, body := range []string{
		"\v\n\na", "a\f", "\ra\rb", "```\v\na\n```", "[a](https://a.example/\u202e)", "[a]: \U000e0041\n\nb",
	} {
		assert.Regexp(t, `\[U\+`, markdown.Render(body), "%q", body)
	}
}

var samples = map[string]struct{ code, class, text string }{
	"Go":          {"func f() error { return g(\"x\", 1) } // c\n", "kt", "error"},
	"python":      {"def f(x):\n    return f'{x}' # c\n", "nf", "f"},
	"js:app.js":   {"const a = `x${1}`; // c\n", "k", "const"},
	"ts":          {"let a: number = 1;\n", "kt", "number"},
	"rust,no_run": {"fn main() { let a = \"x\"; }\n", "s", `"x"`},
	"sh":          {"echo \"$HOME\" | wc -l\n", "nv", "$HOME"},
	"json":        {"{\"a\": [1, true]}\n", "nt", `"a"`},
	"yml":         {"jobs:\n  - run: make # c\n", "nt", "jobs"},
	"toml":        {"[a]\nb = 12\n", "m", "12"},
	"sql":         {"select 1 from t; -- c\n", "c", "-- c"},
	"c":           {"#include <stdio.h>\nint main(void) { return 0; }\n", "kt", "int"},
	"java":        {"class A { void f() {} }\n", "k", "class"},
	"diff":        {"-old\n+new\nsame\n+more\n", "gi", "+more"},
	"":            {"--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- comment\n+++ more\n", "gd", "--- comment"},
}

func TestCodeIsColouredAndUnchanged(t *testing.T) {
	for language, sample := range samples {
		code := render(t, fence(language, sample.code)).Find("pre.chroma > code")
		assert.Equal(t, sample.code, code.Text())
		assert.Contains(t, texts(code.Find("."+sample.class)), sample.text, language)
	}
	assert.Zero(t, render(t, fence(`"><x`, "if a\n")).Find("span").Length())
}

func TestLongCodeIsFolded(t *testing.T) {
	assert.Zero(t, render(t, fence("", strings.Repeat("ok\n", 40))).Find("details").Length())

	log := "<first>\n" + strings.Repeat("ok\n", 40)
	fold := render(t, fence("", log)).Find("details.md-fold:not([open])")
	assert.Contains(t, fold.Find("summary").Text(), "41 lines: <first>")
	assert.Equal(t, log, fold.Find("pre").Text())
}

func TestWhatWouldRenderTooLargeIsShownAsText(t *testing.T) {
	for name, body := range map[string]string{
		"padded table": strings.Repeat("a|", 500) + "\n" + strings.Repeat("-|", 500) + "\n" +
			strings.Repeat("x\n", 998),
		"quoted table": "> " + strings.Repeat("a|", 400) + "\n> " + strings.Repeat("-|", 400) + "\n" +
			strings.Repeat(">x\n", 700),
		"repeated link": "[a]: https://a.example/" + strings.Repeat("x", 1900) + "\n\n" + strings.Repeat("[a] ", 495),
		"repeated hiding": "[a]: https://a.example '" + strings.Repeat("\x1b", 500) + "'\n\n" +
			strings.Repeat("[a] ", 50),
		"nested quotes":   strings.Repeat(">", 4000),
		"nested emphasis": strings.Repeat("*", 1999) + "a" + strings.Repeat("*", 1999),
	} {
		html := markdown.Render(body)
		assert.LessOrEqual(t, len(html), 64<<10, name)
		assert.Equal(t, strings.ReplaceAll(body, "\x1b", "[U+001B]"), parse(t, html).Find("pre.md-plain").Text(), name)
	}
	row := func(cell string) string { return strings.Repeat(cell+"|", 20) + "\n" }
	wide := row("a") + row("-") + strings.Repeat(row("1"), 90)
	assert.Equal(t, 20*90, render(t, wide).Find("td").Length())
}

func BenchmarkRender(b *testing.B) {
	prose := strings.Repeat("The parser drops the last token when the input ends early. ", 4)
	bodies := map[string]string{
		"prose":  prose + prose,
		"marked": "## Fix\n\n" + prose + "\n\n- **one** `two`\n- [three](https://a.example/x)\n\n" + prose,
	}
	for language, sample := range samples {
		bodies["code "+language] = prose + "\n" + fence(language, strings.Repeat(sample.code, 250/len(sample.code)))
	}
	for name, body := range bodies {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				markdown.Render(body)
			}
		})
	}
}
