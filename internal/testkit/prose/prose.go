// Package prose supplies Markdown for tests, and says which of its words a reader would not see.
package prose

import (
	"flag"
	"fmt"
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// pieces are whole and broken markup. Each W becomes a word that occurs nowhere else.
const pieces = "W¦W¦W W¦ ¦ ¦\n¦\n\n¦\t¦*¦**¦_¦__¦~¦~~¦`¦\\¦|¦[¦]¦](¦)¦![¦<¦>¦\"¦&amp;¦#41¦א¦" +
	"*W*¦**W**¦~~W~~¦`W`¦[W](https://a.example/W)¦[W](W.md)¦[W](https://a.example \"W W\")¦[](W)¦" +
	"![W](https://a.example/W.png 'W')¦[![W](https://a.example/W)](https://b.example)¦[W](javascript:W)¦" +
	"[r]¦[W][r]¦\n\n[r]: https://a.example/W \"W\"\n¦\n\n[W]: W\n¦\n\n[//]: # (W W)\n¦[W]:\n¦" +
	"<W>¦</W>¦<W:W>¦<https://a.example/W>¦ https://a.example/W ¦<!-- W -->¦<?W?>¦<![CDATA[W]]>¦" +
	"<b>¦</b>¦<b>W</b>¦<sup>W</sup>¦<br>¦<div title=\"W W\">¦</div>¦<td>W</td>¦<img alt=W src=W>¦" +
	"<a href=\"https://a.example/W\">¦<a href='W' W>¦</a>¦<script>W</script>¦<span hidden>W</span>¦" +
	"\n# ¦\n> ¦\n- ¦\n- [ ] ¦\n1. ¦\n---\n¦\n===\n¦\n    W¦\n```\n¦\n```go W\n¦\n~~~ W W\n¦" +
	"\n\nW|W\n-|-\n¦\n|W|W|W|W|\n¦\n|-|\n"

// Check runs a property on generated Markdown, the same in every run.
func Check(t *testing.T, runs int, property func(t *rapid.T, body string)) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", strconv.Itoa(runs)))

	pieces := rapid.SliceOfN(rapid.SampledFrom(strings.Split(pieces, "¦")), 4, 40)
	rapid.Check(t, func(t *rapid.T) {
		var body strings.Builder
		for i, part := range strings.Split(strings.Join(pieces.Draw(t, "pieces"), ""), "W") {
			if i > 0 {
				fmt.Fprintf(&body, "w%dq", i)
			}
			body.WriteString(part)
		}
		property(t, body.String())
	})
}

// Lost returns the generated words of a body that are not in what is shown.
func Lost(body, shown string) []string {
	var lost []string
	for _, word := range regexp.MustCompile(`w\d+q`).FindAllString(body, -1) {
		if !strings.Contains(shown, word) {
			lost = append(lost, word)
		}
	}
	return lost
}

// Manual returns the text of the Markdown files in a folder, by their paths.
func Manual(t *testing.T, folder string) map[string]string {
	names, err := fs.Glob(os.DirFS(folder), "*.md")
	require.NoError(t, err)
	require.NotEmpty(t, names)

	files := map[string]string{}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		files[name] = string(text)
	}
	return files
}

var (
	word = regexp.MustCompile(`[\pL\pN]+`)
	// notation is spelled with letters or digits, but stands for something else: an entity, an escaped byte,
	// a ticked box, a list's marker, a tag's name, or the name of the attribute that holds an address.
	notation = regexp.MustCompile(`(?m)&#?\w+;|%[0-9a-f]{2}|\[x\]|^([\s>*+-]*\d+[.)]\s)+|` +
		`</\w+\s*>|<br\s*/?>|\b(href|src|cite)=`)
	closingTag = regexp.MustCompile(`</(\w+)\s*>`)
)

// Missing returns the words of any body that are not words of what is shown.
func Missing(body, shown string) []string {
	body = strings.ToLower(body)
	shown = strings.ToLower(shown)

	seen := map[string]bool{}
	for _, w := range word.FindAllString(shown+" "+notation.ReplaceAllString(shown, " "), -1) {
		seen[w] = true
	}
	for _, match := range closingTag.FindAllStringSubmatch(body, -1) {
		seen[match[1]] = true
	}

	// An entity may be one letter of a word, whose other letters are then no words.
	resolved := html.UnescapeString(body)
	whole := map[string]bool{}
	for _, w := range word.FindAllString(resolved, -1) {
		whole[w] = true
	}

	var missing []string
	for _, w := range word.FindAllString(notation.ReplaceAllString(body, " "), -1) {
		if whole[w] && !seen[w] {
			missing = append(missing, w)
		}
	}
	return missing
}
