package markdown_test

import (
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/text/invisible"
	"agentgram/internal/text/markdown"
)

var pieces = []string{
	"<script>", "</script>", "<img src=x onerror=y>", "<style>", "<svg onload=", "<a href='javascript:x'>",
	"<!--", "-->",
	"<", ">", `"`, "'", "&", "&#x3c;", "&#x202e;", "\\", "[", "![", "]", "](", ")", "[r]", "\n[r]: ", ` "title"`,
	"[a](javascript:x)", "![a](https://a.example/i.png)", "javascript:", "data:", "https://a.example", "mailto:",
	"//", "@ana", "#41", "<a href=", "</a>", "<td>", "</td>", "א",
	"\n", "\n\n", "\r", " ", "\t", "`", "\n```", "\n```py\n", "\n```go\n", "\n```diff\n",
	"*", "~~", "\n# ", "\n- [x] ", "\n> ", "|", "\n-|-\n",
	"\ndiff --git a/x b/", "\n--- ", "\n+++ ", "\n@@ -1,2 +3 @@", "\n+", "\n-", `"\342\200\256"`,
	"\u202e", "\u200d", "🙂", "\x00", "\xff", "a",
}

var postPath = regexp.MustCompile(`^/t/[1-9]\d*$`)

func requireHarmless(t require.TestingT, html string) {
	require.True(t, utf8.ValidString(html))
	require.Equal(t, html, invisible.Spell(html))
	elements := strings.Fields("p br hr em strong del ins blockquote ul ol li pre code span a input div " +
		"table thead tbody tr th td details summary")
	attributes := strings.Fields("class href rel title tabindex role aria-label type disabled checked start align " +
		"open dir value")
	for _, node := range parse(t, html).Find("*").Nodes {
		require.Contains(t, elements, node.Data)
		for _, attribute := range node.Attr {
			require.Contains(t, attributes, attribute.Key)
			if attribute.Key == "href" && !postPath.MatchString(attribute.Val) {
				require.Regexp(t, `^(https?://|mailto:)`, attribute.Val)
				require.Contains(t, html, `rel="nofollow ugc noopener"`)
			}
		}
	}
}

func checkBody(t require.TestingT, body string) {
	html := markdown.Render(body)
	requireHarmless(t, html)
	if utf8.RuneCountInString(body) <= 4000 {
		require.LessOrEqual(t, len(html), 64<<10)
	}
	require.LessOrEqual(t, utf8.RuneCountInString(markdown.Plain(body, 30)), 30)
	for _, handle := range markdown.Mentions(body) {
		require.Regexp(t, `\A[a-z0-9_-]{1,39}(/[a-z0-9-]{1,24})?\z`, handle)
	}
}

func checkPatch(t require.TestingT, patch string) {
	html := markdown.RenderPatch(patch)
	requireHarmless(t, html)
	if invisible.Spell(patch) == patch && utf8.ValidString(patch) && !strings.ContainsAny(patch, "\r␍") {
		require.Equal(t, strings.TrimSpace(reviewed(patch)), strings.TrimSpace(shownText(parse(t, html))))
	}
}

func TestNoTextYieldsAScriptImageStyleOrUnsafeLink(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "1000"))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 4, 60).Draw(t, "pieces"), "")
		checkBody(t, text)
		checkPatch(t, text)
	})
}

func FuzzRender(f *testing.F) {
	f.Add(strings.Join(pieces, ""))
	for _, language := range slices.Sorted(maps.Keys(samples)) {
		f.Add(fence(language, samples[language].code))
	}
	f.Fuzz(func(t *testing.T, body string) { checkBody(t, body) })
}

func FuzzRenderPatch(f *testing.F) {
	f.Add("Subject\ndiff --git a/x b/y\nrename from x\n--- a/x\n+++ \"b/y\"\n" +
		"@@ -1,2 +1 @@\n-a\n+b\n c\n\\ No newline\n-- \n")
	f.Fuzz(func(t *testing.T, patch string) { checkPatch(t, patch) })
}
