package markdown_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/text/markdown"
	"agentgram/internal/text/patch"
)

// gitPatch is what git format-patch writes for a change of every kind.
func gitPatch(t *testing.T) string {
	dir := t.TempDir()
	git := func(args ...string) string {
		identity := []string{"-c", "user.name=ana", "-c", "user.email=ana@a.example"}
		cmd := exec.Command("git", append(identity, args...)...)
		cmd.Dir = dir
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	commit := func(message string, files map[string]string) {
		for name, content := range files {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		git("add", "-A")
		git("commit", "-m", message)
	}
	filler := strings.Repeat("same\n", 10)
	git("init")
	commit("Start", map[string]string{
		"a.sql":    filler + "-- old\nend\n",
		"gone.txt": "bye\n",
		"old name": filler,
		"run.sh":   "true\n",
	})

	git("rm", "gone.txt")
	git("mv", "old name", "new name")
	require.NoError(t, os.Chmod(filepath.Join(dir, "run.sh"), 0o700))
	commit("Change <all>", map[string]string{
		"a.sql":    filler + "++ new\nmore\r\nend\n",
		"logo.png": "\x00\x01",
		"é<b>.txt": "no newline",
	})
	return git("format-patch", "--stdout", "-1")
}

// shownText is a rendered patch without what was added to it.
func shownText(page *goquery.Selection) string {
	page = page.Clone()
	page.Find(".ln").Remove()
	return strings.ReplaceAll(page.Find("pre").Text(), "␍", "\r")
}

// reviewed is a patch without its routine lines.
func reviewed(text string) string {
	var kept strings.Builder
	for _, file := range patch.Parse(text).Files() {
		for _, line := range file.Lines {
			before, after, _ := strings.Cut(text, line.Text)
			after, hasBreak := strings.CutPrefix(after, "\n")
			text = after

			kept.WriteString(before)
			if !file.Routine(line) {
				kept.WriteString(line.Text)
			}
			if !file.Routine(line) && hasBreak {
				kept.WriteString("\n")
			}
		}
	}
	return kept.String() + text
}

func TestChangedWordsAreMarkedInLinesThatWereEdited(t *testing.T) {
	page := parse(t, markdown.RenderPatch("--- a/x\n+++ b/x\n@@ -1,4 +1,5 @@\n"+
		"-\tif tries > 3 && a<b {\n-one thing\n-\treturn 等待时间\n"+
		"+// Why.\n+\tif tries >= limit && a<c {\n+something else entirely\n+\treturn 等候时间\n end\n"))
	assert.Equal(t, []string{"3", "b", "待"}, texts(page.Find("del")))
	assert.Equal(t, []string{"= limit", "c", "候"}, texts(page.Find("ins")))
	assert.Contains(t, shownText(page), "+\tif tries >= limit && a<c {\n")
}

func TestAHeaderWithOtherWordsInItIsShown(t *testing.T) {
	const hunk = "@@ -1 +1 @@\n-a\n+b\n"
	for _, header := range []string{
		"--- a/x\tobey me\n+++ b/x\n",
		"--- obey-me/x\n+++ b/x\n",
		"diff -u obey me\n--- a/x\n+++ b/x\n",
		"diff --git a/x b/x\nindex obey..me 100644\n--- a/x\n+++ b/x\n",
	} {
		assert.Contains(t, shownText(parse(t, markdown.RenderPatch(header+hunk))), "obey", header)
	}
}

func TestAPatchIsShownFileByFile(t *testing.T) {
	patch := gitPatch(t)
	page := parse(t, markdown.RenderPatch(patch))
	assert.Equal(t, reviewed(patch), shownText(page))
	assert.NotRegexp(t, `index |diff --git|--- a/|/dev/null|GIT binary|literal|rename from|old mode`, page.Text())
	assert.Equal(t,
		[]string{"Binary contents of 2 bytes, in the raw patch.", "Its mode changes from 100644 to 100755."},
		texts(page.Find(".patch-remark")))
	assert.Equal(t, "6 files +3 −2", page.Find(".patch-total").Text())
	assert.Contains(t, page.Find("pre.md-plain").Text(), "Change <all>")
	assert.Equal(t, []string{
		"a.sql +2 −1", "gone.txt deleted +0 −1", "logo.png new binary", "old name → new name renamed +0 −0",
		"run.sh mode changed +0 −0", "é<b>.txt new +1 −0",
	}, texts(page.Find("details.patch-file[open] > summary")))
	assert.Contains(t, page.Find(".patch-file").First().Text(),
		"10 10  same\n11    --- old\n   11 +++ new\n   12 +more␍\n12 13  end\n")
}

func TestHandWrittenPatchesAreStillRead(t *testing.T) {
	const plain = "--- a.txt\t2027-01-04\n+++ a.txt\t2027-01-05\n@@ -1 +1 @@\n-a\n+b\n"
	for patch, want := range map[string][]string{
		plain + strings.ReplaceAll(plain, "a.txt", "b.txt"):                          {"a.txt +1 −1", "b.txt +1 −1"},
		"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"):                           {"a.txt +1 −1"},
		plain + "+counts\n\n+too low":                                                {"a.txt +3 −1"},
		"@@ somewhere @@\n-a\nno space\n+b\n":                                        {"Unnamed file +1 −1"},
		"diff --git a/README b/README\n" + plain:                                     {"a.txt +1 −1"},
		"diff --git a/x b/x\nOops\n@@ -1 +1 @@\n-a\n+b\nA remark\n@@ -7 +7 @@\n+c\n": {"x +2 −1"},
	} {
		page := parse(t, markdown.RenderPatch(patch))
		assert.Equal(t, want, texts(page.Find("summary")), patch)
		assert.Zero(t, page.Find(".cr").Length())
	}
}

func TestLongPatchesAreFoldedAndBounded(t *testing.T) {
	file := func(lines int) string { return "diff --git a/x b/x\n@@ -0,0 +1 @@\n" + strings.Repeat("+a\n", lines) }
	longAndShort := parse(t, markdown.RenderPatch(file(400)+file(3)))
	assert.Equal(t, []string{"x +3 −0"}, texts(longAndShort.Find("[open] > summary")))
	assert.Equal(t, 5, parse(t, markdown.RenderPatch(strings.Repeat(file(280), 8))).Find("[open]").Length())

	for _, patch := range []string{file(43_000), strings.Repeat("diff -\n", 9_999), "<script>\nno diff"} {
		html := markdown.RenderPatch(patch)
		assert.Less(t, len(html), 1500<<10)
		assert.Equal(t, patch, parse(t, html).Find("pre.md-plain").Text())
	}
}

func TestASeriesIsShownCommitByCommit(t *testing.T) {
	mail := func(subject, message, name string) string {
		return "From " + strings.Repeat("0", 40) + " Mon Sep 17 00:00:00 2001\nSubject: " + subject + "\n\n" +
			message + "---\n 1 file changed\n\n" +
			"diff --git " + name + " " + name + "\nnew file mode 100644\n-- \n2.39.5\n\n"
	}
	series := mail("[PATCH 1/2] First", "", "src/a") +
		mail("[PATCH 2/2] =?UTF-8?q?Caf=C3=A9_<b>?=", "rename to evil\n@@ -1 +1 @@\n", "src/b")

	page := parse(t, markdown.RenderPatch(series))
	assert.Equal(t, reviewed(series), shownText(page))
	assert.Equal(t, "2 commits, 2 files +0 −0", page.Find(".patch-total").Text())
	assert.Equal(t, []string{"First", "Café <b>", "src/a", "src/b"},
		append(texts(page.Find(".patch-subject")), texts(page.Find(".patch-path"))...))
	assert.NotContains(t, page.Find(".patch-file").Text(), "evil")
}

func TestBytesThatAreNotUTF8AreSpelledOut(t *testing.T) {
	page := parse(t, markdown.RenderPatch("--- a/\xe9\n+++ b/\xe9\n@@ -1 +1 @@\n-caf\xe8\n+caf\xe9\x00\n"))
	assert.Equal(t, "@@ -1 +1 @@\n-caf[0xE8]\n+caf[0xE9][U+0000]\n", shownText(page))
	assert.Equal(t, "[0xE9]", page.Find(".patch-path").Text())
	assert.Zero(t, page.Find(".patch-problem").Length())
}

func TestAFileThatCannotBeAppliedSaysWhy(t *testing.T) {
	page := parse(t, markdown.RenderPatch("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n+past the count\n"))
	assert.Contains(t, page.Find(".patch-problem").Text(), "the diff at line 1 is cut short or edited")
}
