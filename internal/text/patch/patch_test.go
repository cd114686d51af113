package patch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/text/patch"
)

const (
	hunk     = "@@ -1 +1 @@\n-a\n+b\n"
	creation = "@@ -0,0 +1 @@\n+b\n"
	plain    = "--- a/x\n+++ b/x\n" + hunk
	gitStart = "diff --git a/x b/x\n"
)

func summaries(files []patch.File) []string {
	var lines []string
	for _, file := range files {
		lines = append(lines, strings.TrimSpace(file.Title()+" "+file.Status()))
	}
	return lines
}

func TestEachFormOfHeaderNamesItsFile(t *testing.T) {
	const (
		today = "\t2027-01-04 10:00:00.000000000 +0000\n"
		epoch = "\t1970-01-01 00:00:00.000000000 +0000\n"
	)
	for _, c := range []struct{ want, text string }{
		{"src/x", "diff --git src/x src/x\n--- src/x\n+++ src/x\n" + hunk},
		{"src/x", "diff --git i/src/x w/src/x\n--- i/src/x\n+++ w/src/x\n" + hunk},
		{"b/x new", "diff --git b/x b/x\nnew file mode 100644\n--- /dev/null\n+++ b/x\n" + creation},
		{"x new", gitStart + "--- /dev/null\n+++ b/x\n" + creation},
		{"x → y renamed", "diff --git a/x b/y\n--- a/x\n+++ b/y\n" + hunk},
		{"x new symlink", gitStart + "new file mode 120000\n--- /dev/null\n+++ b/x\n" + creation},
		{"x new submodule", gitStart + "new file mode 160000\n--- /dev/null\n+++ b/x\n" + creation},
		{"x new executable", gitStart + "new file mode 100755\n"},
		{"x → y copied", "diff --git a/x b/y\ncopy from x\ncopy to y\n"},
		{
			"x → y renamed, mode changed",
			"diff --git a/x b/y\nold mode 100644\nnew mode 100755\nrename from x\nrename to y\n",
		},
		{`"x → y" new`, "--- /dev/null\n+++ b/x → y\n" + creation},
		{"src/x", "Index: src/x\n====\n--- src/x\t(revision 4)\n+++ src/x\t(working copy)\n" + hunk},
		{"src/x", "--- src/x.orig" + today + "+++ src/x" + today + hunk},
		{"src/x", "--- ./src/x" + today + "+++ ./src/x.new" + today + hunk},
		{"src/x", "--- /tmp/x" + today + "+++ src/x" + today + hunk},
		{"src/x", "diff -ru old/src/x new/src/x\n--- old/src/x" + today + "+++ new/src/x" + today + hunk},
		{"x new", "diff -ruN old/x new/x\n--- old/x" + epoch + "+++ new/x" + today + creation},
		{"x deleted", "--- old/x" + today + "+++ new/x" + epoch + "@@ -1 +0,0 @@\n-a\n"},
		{"x", "--- old/x" + today + "+++ new/x" + today + creation},
		{"x new", "--- a/x\n+++ b/x\n" + creation},
		{"src/x new", "--- /dev/null\n+++ src/x\n" + creation},
	} {
		parsed := patch.Parse(c.text)
		require.NoError(t, parsed.Err(), c.text)
		assert.Equal(t, []string{c.want}, summaries(parsed.Files()), c.text)
	}
}

func TestWhatHappensToAPatchInTransitChangesNothing(t *testing.T) {
	original := gitStart + "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-a\r\n+b\n c\n"
	want := patch.Parse(original).Commits[0].Diff()
	require.Equal(t, original, want)

	crlf := strings.ReplaceAll(original, "\n", "\r\n")
	for _, text := range []string{
		"\ufeff" + original,
		crlf,
		strings.TrimSpace(crlf),
		strings.TrimSpace(original),
		"diff -u shows this:\n```diff\n" + original + "```\n",
		original + "\n\n",
		original + "--\n2.39.5\n",
	} {
		assert.Equal(t, want, patch.Parse(text).Commits[0].Diff(), "%q", text)
	}
}

func TestAFileThatGitWouldReadOtherwiseIsRefused(t *testing.T) {
	const noNewline = "\\ No newline at end of file\n"
	for _, c := range []struct{ want, text string }{
		{"changes no file", "Only words\n"},
		{"line 1 is cut short", plain + "+past the count\n"},
		{"line 6 is cut short", plain + "--- a/y\n+++ b/y\n@@ -1,3 +1,3 @@\n-a\n+b\n"},
		{"cut short or edited", gitStart + "--- /dev/null\n+++ b/x\n" + hunk},
		{"does not name its file", hunk},
		{"names different files", "diff --git a/README b/README\n" + plain},
		{"names different files", "diff --git a/y b/z\nrename from y\nrename to z\n" + plain},
		{"outside the repository", "--- /dev/null\n+++ b/a/../../x\n" + creation},
		{"outside the repository", "--- /dev/null\n+++ b/.Git/config\n" + creation},
		{"outside the repository", "--- /etc/x\n+++ /etc/x\n" + hunk},
		{"contradicts itself", gitStart + "new file mode 100644\ndeleted file mode 100644\n"},
		{"file mode", gitStart + "new file mode 40000\n"},
		{"changes nothing", gitStart + "A remark\nnew mode 100755\n"},
		{"before the end", "--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n-a\n+// b\n" + noNewline + "+check()\n"},
		{"git diff --binary", gitStart + "index 1234567..89abcde 100644\nBinary files a/x and b/x differ\n"},
		{"git diff --binary", plain + "Binary files old/y and new/y differ\n"},
		{"of a merge", "diff --cc x\n--- a/x\n+++ b/x\n@@@ -1 -1 +1 @@@\n- a\n -b\n++c\n"},
	} {
		assert.ErrorContains(t, patch.Parse(c.text).Err(), c.want, c.text)
	}
}

func TestAMessageIsOnlyAMessage(t *testing.T) {
	const subject = "Répare le décodage d’un sujet si long qu’il est plié sur plusieurs lignes"
	body := "rename to evil\nBinary files a and b differ\n@@ -1 +1 @@\n---\n" + gitStart + plain +
		"base-commit: " + strings.Repeat("1", 40)

	repo := gittest.New(t, "x", "a\n")
	base := repo.Git("rev-parse", "HEAD")
	repo.Commit("first", "1\n")
	repo.Write("second", "2\n")
	repo.Git("add", "--all")
	repo.Git("commit", "--author=Zoé <zoe@a.example>", "--cleanup=verbatim", "-m", subject, "-m", body)

	for _, option := range []string{"--no-cover-letter", "--cover-letter", "--subject-prefix=RFC"} {
		parsed := patch.Parse(repo.Git("format-patch", "--stdout", "--base", base, option, base))
		require.NoError(t, parsed.Err())
		assert.Equal(t, base, parsed.Base)
		assert.Equal(t, []string{"first new", "second new"}, summaries(parsed.Files()))

		last := parsed.Commits[len(parsed.Commits)-1]
		assert.Equal(t, subject, last.Subject)
		assert.Equal(t, "Zoé", last.Author)
		assert.Equal(t, body, last.Body)
		assert.Len(t, last.Files, 1)
	}
}

func TestAMessageIsOnlyAMessageWithoutADiffstat(t *testing.T) {
	for _, body := range []string{
		"Before:\n\n" + gitStart + plain + "\nThat failed.",
		strings.TrimSpace("Before:\n" + gitStart + plain),
		strings.TrimSpace(plain),
	} {
		repo := gittest.New(t, "x", "a\n")
		repo.Write("binary", "\x00")
		repo.Write("text", "1\n\n")
		repo.Write("then", "2\n")
		repo.Git("add", "--all")
		repo.Git("commit", "--cleanup=verbatim", "-m", "Subject", "-m", body)

		parsed := patch.Parse(repo.Git("format-patch", "--stdout", "--no-stat", "-1"))
		require.NoError(t, parsed.Err())
		assert.Equal(t, []string{"binary new binary", "text new", "then new"}, summaries(parsed.Files()))
		assert.Equal(t, body, parsed.Commits[0].Body)
	}
}

func TestAMailWrittenByHandMayHaveEmptyLinesBetweenItsFiles(t *testing.T) {
	const mailbox = "From 1111111111111111111111111111111111111111 Mon Sep 17 00:00:00 2001\n"
	files := gitStart + plain + "\n" + gitStart + plain

	assert.Len(t, patch.Parse("Subject: Two\n\nText.\n\n"+files).Files(), 2)
	assert.Len(t, patch.Parse(mailbox+"Subject: Two\n\n---\n"+files).Files(), 2)
}

func TestTheBaseIsReadOnlyOutsideADiff(t *testing.T) {
	id := strings.Repeat("ab", 20)
	line := "base-commit: " + id + "\n"

	assert.Equal(t, id, patch.Parse(line+"\n"+plain).Base)
	assert.Equal(t, id, patch.Parse(plain+line).Base)
	assert.Equal(t, id, patch.Parse(gitStart+"new file mode 100644\n\n"+line).Base)
	assert.Empty(t, patch.Parse("--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+"+line).Base)
	assert.Empty(t, patch.Parse(plain+"base-commit: main\n").Base)
}

func TestABinaryFilesDataIsDecodedUpToALimit(t *testing.T) {
	repo := gittest.New(t, "x", "\x00old")
	repo.Write("x", "\x00new")

	file := patch.Parse(repo.Git("diff", "--binary")).Files()[0]
	require.NoError(t, file.Err)
	assert.Equal(t, "\x00new\x00old", string(file.BinaryData(100)))
	assert.Equal(t, "\x00ne", string(file.BinaryData(3)))
}

// FuzzParse checks that no line is dropped, and that what git is given means what was shown.
func FuzzParse(f *testing.F) {
	f.Add(plain + "\\ No newline at end of file\n")
	f.Add("diff --git \"a/\\303\" b/y z\nold mode 100644\nnew mode 100755\nrename from \"\\303\"\nrename to y z\n")
	f.Add(gitStart + "new file mode 100644\nindex 0..1\nGIT binary patch\nliteral 0\nHcmV?d00001\n\n")
	f.Add("From " + strings.Repeat("0", 40) + " Mon Sep 17 00:00:00 2001\nSubject: =?UTF-8?q?a?=\n\n" +
		"---\n 1 file changed\n\n" + gitStart + plain + "-- \n2\n")

	f.Fuzz(func(t *testing.T, text string) {
		var all strings.Builder
		for _, commit := range patch.Parse(text).Commits {
			all.WriteString(commit.Header + commit.Message)
			for _, file := range commit.Files {
				for _, line := range file.Lines {
					all.WriteString(line.Text + "\n")
				}
				requireSameWhenReadAgain(t, file)
			}
			all.WriteString(commit.Trailer)
		}

		sent := strings.TrimPrefix(text, "\ufeff")
		require.Equal(t, strings.TrimRight(sent, "\n"), strings.TrimRight(all.String(), "\n"))
	})
}

func requireSameWhenReadAgain(t *testing.T, file patch.File) {
	if file.Err != nil {
		require.Empty(t, file.Diff())
		return
	}

	again := patch.Parse(file.Diff()).Files()
	require.Equal(t, summaries([]patch.File{file}), summaries(again))
	require.Equal(t, file.Added, again[0].Added)
	require.Equal(t, file.Removed, again[0].Removed)
}
