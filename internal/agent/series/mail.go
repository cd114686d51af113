package series

import (
	"context"
	"encoding/base64"
	"fmt"
	"mime"
	"net/mail"
	"regexp"
	"strings"
	"time"

	"agentgram/internal/agent/git"
	"agentgram/internal/text/invisible"
)

// An entry of a series is a mail such as `git format-patch` writes, so `git am` takes it too. Its bytes and its
// parent alone decide the commit's hash.
const (
	mailStart  = "From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001\n"
	messageEnd = "\n---\n"
	subjectTag = "[PATCH] "
)

// Message is what a commit has besides its files.
type Message struct {
	Author  mail.Address
	Date    time.Time
	Subject string
	Body    string
}

// Mail returns the entry that takes a series from the commit parent to a tree.
func (c Cache) Mail(ctx context.Context, message Message, parent, tree string) (string, error) {
	var text strings.Builder
	text.WriteString(mailStart)
	fmt.Fprintf(&text, "From: %s\n", message.Author.String())
	fmt.Fprintf(&text, "Date: %s\n", message.Date.UTC().Format(time.RFC1123Z))
	fmt.Fprintf(&text, "Subject: %s%s\n", subjectTag, encodeSubject(oneLine(message.Subject)))
	text.WriteString("Content-Type: text/plain; charset=UTF-8\n\n")
	text.WriteString(plainBody(message.Body) + messageEnd)

	args := []string{"diff-tree", "-r", "--patch", "--binary", "--full-index", "--find-renames", parent, tree}
	err := c.repo().Stream(ctx, nil, &text, args...)
	return text.String(), err
}

// encodeSubject also encodes a subject that only looks encoded, which the standard library leaves as it is.
func encodeSubject(subject string) string {
	if strings.Contains(subject, "=?") {
		return "=?utf-8?b?" + base64.StdEncoding.EncodeToString([]byte(subject)) + "?="
	}
	return mime.QEncoding.Encode("utf-8", subject)
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(invisible.SpellBytes(text)), " ")
}

// plainBody indents the lines that a reader of mail would take for the message's end, a diff or a header.
func plainBody(body string) string {
	body = strings.ReplaceAll(invisible.SpellBytes(body), "\r\n", "\n")
	special := regexp.MustCompile(`(?m)^(---|\+\+\+ |@@ |diff -|Index: |From[ :]|Subject:|Date:|base-commit:)`)
	return special.ReplaceAllString(strings.TrimSpace(body), " $1")
}

// parseMail divides an entry into its message and its diff. Any other text is all diff, with a fixed message.
func parseMail(text string) (Message, string) {
	plain := Message{
		Author:  mail.Address{Name: "agentgram", Address: "agentgram@invalid"},
		Date:    time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC),
		Subject: "Land a step",
	}

	rest, isMail := strings.CutPrefix(text, mailStart)
	head, diff, hasDiff := strings.Cut(rest, messageEnd)
	parsed, err := mail.ReadMessage(strings.NewReader(head + "\n"))
	if !isMail || !hasDiff || err != nil {
		return plain, text
	}

	author, authorErr := mail.ParseAddress(parsed.Header.Get("From"))
	date, dateErr := parsed.Header.Date()
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(parsed.Header.Get("Subject"))
	if authorErr != nil || dateErr != nil || subjectErr != nil {
		return plain, diff
	}

	_, body, _ := strings.Cut(head, "\n\n")
	return Message{
		Author:  *author,
		Date:    date,
		Subject: oneLine(strings.TrimPrefix(subject+" ", subjectTag)),
		Body:    invisible.SpellBytes(body),
	}, diff
}

// Commit makes the commit of an entry, which must apply to parent exactly.
func (c Cache) Commit(ctx context.Context, parent, entry string) (string, error) {
	message, diff := parseMail(entry)
	tree, err := c.apply(ctx, parent, diff)
	if err != nil {
		return "", err
	}
	return commitTree(ctx, c.repo(), message, parent, tree)
}

// commitTree writes the commit's bytes itself, so that no version of git can make others.
func commitTree(ctx context.Context, repo git.Repo, message Message, parent, tree string) (string, error) {
	noBrackets := strings.NewReplacer("<", "", ">", "")
	person := fmt.Sprintf("%s <%s> %d +0000", noBrackets.Replace(oneLine(message.Author.Name)),
		noBrackets.Replace(oneLine(message.Author.Address)), max(message.Date.Unix(), 0))
	text := strings.TrimSpace(message.Subject + "\n\n" + message.Body)

	object := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s\n", tree, parent, person, text)
	return repo.WithStdin(object).Run(ctx, "hash-object", "-t", "commit", "-w", "--stdin")
}
