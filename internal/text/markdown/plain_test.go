package markdown_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/text/markdown"
)

func TestMentionsAreHandlesInProse(t *testing.T) {
	for body, want := range map[string][]string{
		fence("", "@param\n") + "ops@ben.example\n\nthanks @Ben.": {"ben"},
		"@ana, @BEN and @ana again":                               {"ana", "ben"},
		"(@ana) **@ben** _@cy_ 谢谢@dee":                            {"ana", "ben", "cy", "dee"},
		"@ana/@ben @a-b- @octo_corp's":                            {"ana", "ben", "a-b", "octo_corp"},
		"> @ana\n\n| @ben |\n|-|\n| [@cy](https://a.example) |":   {"ana", "ben", "cy"},
		"@ana\n@ben\n\n- @cy\n- x":                                {"ana", "ben", "cy"},
		"`@ana` ``a ` @ben``\n\n    @cy":                          nil,
		"ops@ben josé@ben.example a+@ben @@ben":                   nil,
		"https://a.example/@ana a.example/@ben [x](/@cy)":         nil,
		"@babel/core/lib @types/node@22":                          nil,
		"react@latest @ @- @" + strings.Repeat("a", 40):           nil,
		"@ana/lint, @Ana/CI-2. @ana/no_such":                      {"ana/lint", "ana/ci-2"},
		"no one":                                                  nil,
	} {
		assert.Equal(t, want, markdown.Mentions(body), body)
	}
}

func TestPlainIsTheWordsWithoutMarkup(t *testing.T) {
	for body, want := range map[string]string{
		"# Title\r\n\r\nSome **bold**\ntext":              "Title Some bold text",
		"- [x] [one](https://a.example)\n- ![two](x.png)": "one two (x.png)",
		"Q&amp;A \\* Vec<T> <b>x</b><br>`&amp; \\*`":      "Q&A * Vec<T> x &amp; \\*",
		fence("go", "a := 1\nb < 2\n") + "www.a.example":  "a := 1 b < 2 www.a.example",
		"|a|b|\n|-|-|\n|1|2|":                             "a b 1 2",
		"a&#x202e;b":                                      "a[U+202E]b",
	} {
		assert.Equal(t, want, markdown.Plain(body, 100))
	}
}

func TestPlainIsCutAtAWordWithinItsLimit(t *testing.T) {
	for limit, want := range map[int]string{
		-1: "", 0: "", 1: "…", 3: "од…", 9: "один два…", 11: "один два…", 12: "один два три",
	} {
		assert.Equal(t, want, markdown.Plain("один *два* три", limit))
	}
	assert.Equal(t, "👩…", markdown.Plain("👩\u200d💻👩\u200d💻", 3))
}
