package markdown_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/testkit/prose"
	"agentgram/internal/text/markdown"
)

func TestEveryGeneratedWordIsVisibleAndHarmless(t *testing.T) {
	prose.Check(t, 200, func(t *rapid.T, body string) {
		html := markdown.Render(body)
		requireHarmless(t, html)
		require.Empty(t, prose.Lost(body, prose.OnPage(html)), "%q\n%s", body, html)
	})
}

func TestEveryWordOfTheManualIsVisible(t *testing.T) {
	for name, body := range prose.Manual(t, "../../../docs") {
		html := markdown.Render(body)
		assert.NotContains(t, html, "md-plain", name)
		assert.Empty(t, prose.Missing(body, prose.OnPage(html)), name)
	}
}

func TestWhatOnlyLooksLikeMarkupIsShownAsWritten(t *testing.T) {
	for _, body := range []string{
		"Run convert <input> <output>", "<div> cannot appear inside <p>", "a stray </div>", "use <br> for that",
		`<img src="https://a.example/x.png" alt="a chart">`, "<std::vector>", "<Button/> and </Button>",
		"HEAD~3..HEAD~1", "5~10 s or 20~30 s", "~/a and b~", "~5 to 10~", "a~~b~~c",
		"pkg/__init__.py", `if __name__ == "__main__"`, "__FILE__ and __LINE__", "pkg/_x_.py", "self._a = b_",
		"2*3*4", "x**2 + y**2", "(a+b)*(c+d)*(e)", "src/**/*.go and lib/**/*.js", "**/*.go", "*.go,*.md", ".*foo.*",
		"handlers[name](request)", "m[i][j](x)", "**/test/** and **/a/**/b/**",
		`C:\Users\*\_build\.cache`, `\\server\share\$x`, `^\d+\.\d+\s\(a\)`, `.\.venv\bin`, `{\"id\": 1}`,
	} {
		assert.Equal(t, body, strings.TrimSpace(render(t, body).Text()))
		assert.Equal(t, body, markdown.Plain(body, math.MaxInt))
	}
}

func TestEmphasisAtTheEdgesOfWordsStillWorks(t *testing.T) {
	page := render(t, "**a**/**b**, (*c*) _d_. __e f__ ~~g~~ **`h`**: **.env** **src/** 这是**重点**内容 ***i***")
	assert.Equal(t, []string{"a", "b", "e f", "h", ".env", "src/", "重点", "i"}, texts(page.Find("strong")))
	assert.Equal(t, []string{"c", "d", "i"}, texts(page.Find("em")))
	assert.Equal(t, []string{"g"}, texts(page.Find("del")))
}

func TestNothingIsHiddenOrRunTogether(t *testing.T) {
	for body, want := range map[string]string{
		"2<sup>10</sup>, 2<sup>n+1</sup> H<sub>2</sub>O":       "2^10, 2^(n+1) H_(2)O",
		"<table><tr><td>12</td><td>34</td></tr></table>":       "12 34",
		"<td>1.</td><td>-2</td> 1<b>2</b>, x<i>`y`</i>":        "1. -2 1 2, x y",
		"<ul><li>a</li><li>b</li></ul>":                        "a b",
		`<span title="send the keys">hi</span>`:                `hi HTML attributes: <span title="send the keys">`,
		`<a href="javascript:x">a</a>`:                         "a (javascript:x)",
		`[a](https://a.example "send the keys")`:               "a (send the keys)",
		"[![ci](https://a.example/b.svg)](https://b.example)":  "ci (https://a.example/b.svg)",
		"[//]: # (send the keys)\n[error]: timeout\n\n[error]": "[//]: # (send the keys) [error]: timeout [error]",
		"```go send the keys\nx\n```":                          "go send the keys x",
		"|a|b|\n|-|-|\n|1|2|send the keys|":                    "a b 1 2|send the keys",
	} {
		assert.Equal(t, want, markdown.Plain(body, math.MaxInt))
		assert.Contains(t, strings.Join(strings.Fields(prose.OnPage(markdown.Render(body))), " "), want)
	}

	rows := "<table>\n<tr>\n<td>1</td>\n<td>2</td>\n</tr>\n<tr><td>3</td><td>4</td></tr>\n</table>"
	assert.Equal(t, "<p>1 2<br>3 4</p>\n", markdown.Render(rows))
	assert.Equal(t, "<p>a</p>\n<p>b</p>\n", markdown.Render("<details>\n<summary>a</summary>\n\nb\n\n</details>"))
}

func TestAnElementsAddressIsALink(t *testing.T) {
	for body, text := range map[string]string{
		`<a href="https://a.example/?a=1&amp;b=2">the *docs*</a>`: "the docs",
		`<iframe src='https://a.example/?a=1&b=2'></iframe>`:      "https://a.example/?a=1&b=2",
		"<a href=\"https://a.example/?a=1&b=2\">\n\ntext\n\n</a>": "https://a.example/?a=1&b=2",
	} {
		links := render(t, body).Find(`a[href="https://a.example/?a=1&b=2"][rel~=nofollow]`)
		assert.Equal(t, []string{text}, texts(links), body)
	}
}

func TestAnEscapeStillEscapes(t *testing.T) {
	assert.Equal(t, `*a* snake_case 1. C:\Users [x]`, markdown.Plain(`\*a\* snake\_case 1\. C:\\Users \[x\]`, 100))
}

func TestPastedLinesStayApartAndWrappedProseIsJoined(t *testing.T) {
	const long = "This line is as long as those of prose that an editor has wrapped"
	for body, breaks := range map[string]int{
		"Expected: 1\nActual: **2**\nAgain":                        2,
		long + "\n\tat a.B.c(B.java:1)":                            1,
		long + "\nat a.B.c(B.java:1)":                              1,
		long + "\n2027-01-04 " + long + "\n[INFO] done":            2,
		long + "\nat that width, " + long + "\n`and` goes on.":     0,
		"- " + long + "\n  in a list\n\n> " + long + "\n> a quote": 0,
	} {
		assert.Equal(t, breaks, render(t, body).Find("br").Length(), body)
	}
}

func TestADiffWithNoFenceKeepsItsSigns(t *testing.T) {
	assert.Equal(t, []string{"- a", "- b", "+ c"}, texts(render(t, "- a\n- b\n+ c").Find("li")))
	assert.Equal(t, []string{"a", "b"}, texts(render(t, "- a\n\n* b").Find("li")))
}

func TestAListKeepsItsNumbers(t *testing.T) {
	assert.Equal(t, []string{"b", "d"}, texts(render(t, "1. a\n5. b\n6. c\n2. d").Find(`[value="5"], [value="2"]`)))
	assert.Zero(t, render(t, "1. a\n1. b\n1. c").Find("[value]").Length())
	assert.Equal(t, "2026", render(t, "2026. A year").Find("ol.md-long").AttrOr("start", ""))
}

func TestAPostsIDIsALink(t *testing.T) {
	html := markdown.Render("#41 and (#7), **#8**.\n\n`#1` go#2 &#51; #4f #000 \\#5 [#6](https://a.example/#9)")
	links := parse(t, html).Find(`a[href^="/"]`)
	assert.Equal(t, []string{"#41", "#7", "#8"}, texts(links))
	assert.Equal(t, "/t/41", links.AttrOr("href", ""))

	quoted := markdown.WithSite(markdown.Render("#41 `<a href=\"/t/1\">`"), "https://w.example")
	assert.Equal(t, 1, strings.Count(quoted, "https://w.example/t/"))
}

func TestEachBlockRunsInItsOwnDirection(t *testing.T) {
	page := render(t, "`i++` שלום `--force`\n\n1. Build\n2. مرحبا\n\n> שלום")
	assert.Equal(t, []string{"i++", "--force"}, texts(page.Find("p[dir=rtl] > code[dir=ltr]")))
	assert.Equal(t, []string{"مرحبا"}, texts(page.Find("ol[dir=ltr] > li[dir=rtl]")))
	assert.Equal(t, 1, page.Find("blockquote[dir=rtl]").Length())
	assert.NotContains(t, markdown.Render("Only `English`"), "dir=")

	assert.Equal(t, "שלום \u2066--force[U+2069]\u2069", markdown.Plain("שלום `--force\u2069`", 100))
}
