package markdown_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
)

// fill repeats a piece, in which # stands for a running number, up to a length in bytes.
func fill(piece string, length int) string {
	var text strings.Builder
	for i := 0; ; i++ {
		next := strings.ReplaceAll(piece, "#", fmt.Sprint(i))
		if text.Len()+len(next) > length {
			return text.String()
		}
		text.WriteString(next)
	}
}

func TestTheLongestBodyIsStillMarkdown(t *testing.T) {
	const end = "\n\n**The end**, @ana/lint"
	const length = wire.LargestBody - 100
	for name, body := range map[string]string{
		"paragraphs":    fill("Some *words*, `code` and [a link](https://a.example/#). Is a[i] < b?\n\n", length),
		"one paragraph": fill("Some **words**, `code` and [a link](https://a.example/#)!\n", length),
		"list":          fill("- [x] step #\n  - part\n", length),
		"table":         "|a|b|\n|-|-|\n" + fill("| # | `cell` |\n", length),
		"code":          fence("go", fill("if n := f(#); n > 0 { return \"x\" }\n", length)),
		"wide letters":  strings.Repeat("𠮷", length),
	} {
		assert.Contains(t, markdown.Render(body+end), "<strong>The end</strong>", name)
		assert.Equal(t, []string{"ana/lint"}, markdown.Mentions(body+end), name)
	}
}

// costlyPieces are those of which goldmark would take the square of their number in time.
var costlyPieces = []string{"[a](", "[a]\n", "a**b", "~~a ", "\\``\n", "<a", "[#]: b\n", ">", "- "}

func TestABodyThatWouldTakeTooLongIsShownAsText(t *testing.T) {
	for _, piece := range costlyPieces {
		body := fill(piece, wire.LargestBody-10) + "the end"
		html := markdown.Render(body)
		assert.True(t, strings.HasPrefix(html, `<pre class="md-plain"`), "%q", piece)
		assert.Contains(t, html, "the end", "%q", piece)
	}
}

func TestElementsNestedTooDeeplyAreShownAsText(t *testing.T) {
	body := strings.Repeat("<q src=x>a", 4000) + strings.Repeat("</q>", 4000)
	assert.Equal(t, body, render(t, body).Find("pre.md-plain").Text())
}

func TestThePagesOfAPatchShowEveryLineOnce(t *testing.T) {
	const size = 200 << 10
	const file = "diff --git a/f# b/f#\n--- a/f#\n+++ b/f#\n@@ -1 +1 @@\n-old #\n+new #\n"
	for name, patch := range map[string]string{
		"many files": fill(file, size/2),
		"one file":   "--- a/f\n+++ b/f\n@@ -0,0 +1,6000 @@\n" + fill("+a line of some length, number #\n", size),
		"no diff":    fill("line #\n", size),
		"one line":   fill("é#", size),
	} {
		pages := len(markdown.RenderPatchPage(patch, 1).Starts)
		require.Greater(t, pages, 1, name)

		var shown strings.Builder
		for number := 1; number <= pages; number++ {
			html := markdown.RenderPatchPage(patch, number).HTML
			assert.Less(t, len(html), 1200<<10, name)
			shown.WriteString(shownText(parse(t, html)))
		}
		assert.True(t, reviewed(patch) == shown.String(), name)
		assert.Equal(t, pages, markdown.RenderPatchPage(patch, pages+1).Number, name)
	}
}

func BenchmarkHostileBody(b *testing.B) {
	bodies := map[string]string{
		"escaped pipes": "a|b\n-|-\n" + fill("`\\|`\n", wire.LargestBody),
		"deep and long": strings.Repeat("- ", 19) + "a" + fill("\n", wire.LargestBody),
		"brackets":      fill("[", wire.LargestBody/2) + fill("]", wire.LargestBody/2),
		"stars":         fill("*", wire.LargestBody/2) + "a" + fill("*", wire.LargestBody/2),
		"images":        fill("![", wire.LargestBody/3) + fill("](a)", wire.LargestBody/2),
		"parentheses":   "http://a.bc/" + fill(")", wire.LargestBody),
		"script":        fence("js", fill("/[`${", wire.LargestBody)),
		"shell":         fence("sh", fill("<<a ", wire.LargestBody)),
	}
	more := []string{
		"[a](< ", "*a_ ", "\\`` ", "<a a='\n", "1. ",
		"a<b>\n\n", "@a# ", "(www.a", "(http://a", "*[a](b)", "a@b.", "&#", "-\n", "a\n", "[a][", "[a](b (", "<!--",
		"a\n-|-\n", "a\n:-\n\n", "(a", "_", "[#]: b\n\n", "![[]()", "www.a.bc/(", "[a](b \"\n",
	}
	for _, piece := range append(more, costlyPieces...) {
		bodies[fmt.Sprintf("%q", piece)] = fill(piece, wire.LargestBody)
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

func BenchmarkHostilePatch(b *testing.B) {
	const start = "diff --git a/x b/x\n--- a/x\n+++ b/x\n"
	const mail = "From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001\nSubject: #\n\n"
	for _, piece := range []string{
		"\n", "+0123456789\n", "@@ -# +# @@\n-a\n+b\n", "diff -\n", "\xff", "old mode 100644\n", mail, mail + start,
		"diff --git a/" + strings.Repeat("a b/", 250) + "\n", "Binary files a and b differ\n",
		"diff --git a/file-# b/file-#\nnew file mode 100644\nindex 0000000..e69de29 and padding\n",
	} {
		patch := start + fill(piece, wire.LargestPatchBytes)
		b.Run(fmt.Sprintf("%.20q", piece), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				markdown.RenderPatchPage(patch, 2)
			}
		})
	}
}
