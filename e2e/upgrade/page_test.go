//go:build e2e

package upgrade_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	shellBlock    = regexp.MustCompile("(?s)```sh\n(.*?)```")
	continuation  = regexp.MustCompile(`\\\n\s*`)
	comment       = regexp.MustCompile(`(^|\s+)# .*`)
	inlineCommand = regexp.MustCompile("`(agentgram [^`]+)`")
)

// page is the commands of a text that have not been accounted for. The test fails if any is left at its end.
type page struct {
	t            *testing.T
	commands     []string
	replacements []string
}

func newPage(t *testing.T, commands []string) *page {
	p := &page{t: t, commands: commands}
	t.Cleanup(func() {
		if !t.Failed() {
			assert.Empty(t, p.commands, "these commands were neither run nor left out with a reason")
		}
	})
	return p
}

// blockCommands lists the commands in the shell blocks of some Markdown, without their comments.
func blockCommands(markdown string) (commands []string) {
	for _, block := range shellBlock.FindAllStringSubmatch(markdown, -1) {
		for line := range strings.Lines(continuation.ReplaceAllString(block[1], "")) {
			if command := strings.TrimSpace(comment.ReplaceAllString(line, "")); command != "" {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// allCommands adds the commands that stand in sentences.
func allCommands(markdown string) []string {
	commands := blockCommands(markdown)
	for _, match := range inlineCommand.FindAllStringSubmatch(markdown, -1) {
		if !slices.Contains(commands, match[1]) {
			commands = append(commands, match[1])
		}
	}
	return commands
}

// fill gives the value of a placeholder in the commands that are taken from now on.
func (p *page) fill(placeholder, value string) {
	p.replacements = append([]string{placeholder, value}, p.replacements...)
}

// take returns the first remaining command that holds some text, with its placeholders filled in.
func (p *page) take(text string) string {
	p.t.Helper()
	at := slices.IndexFunc(p.commands, func(command string) bool { return strings.Contains(command, text) })
	require.GreaterOrEqual(p.t, at, 0, "no command with %q is among %q", text, p.commands)

	command := p.commands[at]
	p.commands = slices.Delete(p.commands, at, at+1)
	return strings.NewReplacer(p.replacements...).Replace(command)
}

// leaveOut accounts for commands that cannot be run here.
func (p *page) leaveOut(reason string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.t.Logf("not run, since %s: %s", reason, p.take(text))
	}
}

// section is the text under a heading, up to the next heading of any level.
func section(t *testing.T, markdown, heading string) string {
	t.Helper()
	_, rest, found := strings.Cut(markdown, "# "+heading+"\n")
	require.True(t, found, "there is no heading %q", heading)

	text, _, _ := strings.Cut(rest, "\n##")
	return text
}

// tableRows lists the cells of each row of the tables in some Markdown, without the tables' heads.
func tableRows(markdown string) (rows [][]string) {
	for line := range strings.Lines(markdown) {
		if strings.HasPrefix(line, "|--") {
			rows = rows[:len(rows)-1]
			continue
		}
		if row, isRow := strings.CutPrefix(strings.TrimSpace(line), "| "); isRow {
			rows = append(rows, cells(row))
		}
	}
	return rows
}

func cells(row string) []string {
	cells := strings.Split(row, " |")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// codeSpans lists what stands between backticks.
func codeSpans(text string) (spans []string) {
	for i, part := range strings.Split(text, "`") {
		if i%2 == 1 {
			spans = append(spans, part)
		}
	}
	return spans
}
