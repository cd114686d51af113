package patch

import (
	"mime"
	"net/mail"
	"regexp"
	"strings"
	"sync"
)

// mailPatterns match the parts of what git format-patch writes.
type mailPatterns struct {
	start, header, prefix, coverLetter, separator, diffstat, firstFile *regexp.Regexp
}

var patterns = sync.OnceValue(func() mailPatterns {
	const mboxLine = `From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001[ \t\r]*\n`
	return mailPatterns{
		start:       regexp.MustCompile(`(?m)^` + mboxLine + `[\w-]+: `),
		header:      regexp.MustCompile(`\A(?:` + mboxLine + `)?((?:[\w-]+:.*\n(?:[ \t]+\S.*\n)*)+\r?\n)`),
		prefix:      regexp.MustCompile(`^\[[^]]*(?:PATCH|\d/\d)[^]]*\]\s*`),
		coverLetter: regexp.MustCompile(`^\[[^]]*\b0+/\d+\]`),
		separator:   regexp.MustCompile(`(?m)^---\r?$`),
		diffstat:    regexp.MustCompile(`(?m)^ \d+ files? changed.*\n(?: .*\n)*\r?\n(diff --git )`),
		firstFile:   regexp.MustCompile(`(?m)^(?:diff --git |--- .*\n\+\+\+ .*\n@@ -)`),
	}
})

// splitSeries cuts text before each mail. No line of a hunk can be taken for the start of one.
func splitSeries(text string) []string {
	if !strings.Contains(text, " Mon Sep 17 ") {
		return []string{text}
	}

	var parts []string
	from := 0
	for _, match := range patterns().start.FindAllStringIndex(text, -1) {
		if match[0] > from {
			parts = append(parts, text[from:match[0]])
		}
		from = match[0]
	}
	return append(parts, text[from:])
}

// readMail takes the header and the message off a mail, and returns the rest. Other text is returned whole.
func readMail(text string) (commit Commit, diff string) {
	match := patterns().header.FindStringSubmatch(text)
	if match == nil {
		return Commit{}, text
	}
	parsed, err := mail.ReadMessage(strings.NewReader(match[1]))
	if err != nil || parsed.Header["Subject"] == nil {
		return Commit{}, text
	}

	subject := decode(parsed.Header.Get("Subject"))
	author, _, _ := strings.Cut(decode(parsed.Header.Get("From")), " <")
	rest := text[len(match[0]):]

	end := len(rest)
	if !patterns().coverLetter.MatchString(subject) {
		end = messageEnd(rest, strings.HasPrefix(text, "From "))
	}

	commit = Commit{
		Subject: patterns().prefix.ReplaceAllString(subject, ""),
		Author:  strings.Trim(author, `"`),
		Body:    withoutDiffstat(rest[:end]),
		Header:  match[0],
		Message: rest[:end],
	}
	return commit, rest[end:]
}

// messageEnd finds where a mail's diff starts. A message may quote a diff, so the last diffstat decides.
func messageEnd(body string, fromGit bool) int {
	if stats := patterns().diffstat.FindAllStringSubmatchIndex(body, -1); stats != nil {
		last := stats[len(stats)-1]
		return last[2]
	}

	file := patterns().firstFile.FindStringIndex(body)
	if file == nil {
		return len(body)
	}

	// With --no-stat git writes no separator. A mail that has one but no diffstat was put together by hand.
	hasSeparator := strings.HasSuffix(strings.TrimRight("\n"+body[:file[0]], "\r\n"), "\n---")
	if !fromGit || hasSeparator {
		return file[0]
	}
	return file[0] + lastDiff(body[file[0]:])
}

// lastDiff finds the last file that follows an empty line. Git writes one after a message, and none between files.
func lastDiff(text string) (start int) {
	offset := 0
	afterEmptyLine := false
	for _, line := range readLines(text, false) {
		if afterEmptyLine && strings.HasPrefix(line.Text, "diff --git ") {
			start = offset
		}
		afterEmptyLine = line.Kind == Other && strings.TrimSuffix(line.Text, "\r") == ""
		offset += len(line.Text) + 1
	}
	return start
}

func withoutDiffstat(message string) string {
	if separators := patterns().separator.FindAllStringIndex(message, -1); separators != nil {
		last := separators[len(separators)-1]
		message = message[:last[0]]
	}
	return strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n"))
}

// decode undoes the encoding of a header that is not ASCII. One in an unknown character set stays as it is.
func decode(header string) string {
	decoded, err := new(mime.WordDecoder).DecodeHeader(header)
	if err != nil {
		return header
	}
	return decoded
}
