//go:build e2e

package manual_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// example is a command of the manual, with the output that the manual shows for it.
type example struct {
	command string
	shown   []string
}

// examples splits a console block at its prompts. Any other block is one command, with no output shown.
func (b block) examples() []example {
	if b.language != "console" {
		return []example{{command: b.text}}
	}

	var all []example
	for line := range strings.Lines(b.text) {
		if command, isPrompt := strings.CutPrefix(line, "$ "); isPrompt {
			all = append(all, example{command: command})
			continue
		}
		if line != "\n" {
			last := &all[len(all)-1]
			last.shown = append(last.shown, line)
		}
	}
	return all
}

// missing returns the lines that are shown and were not printed. An ellipsis stands for any text. Order is not
// compared, since steps that run side by side end in any order.
func (e example) missing(printed string) []string {
	printed = steady(printed)

	var lines []string
	for _, line := range e.shown {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(steady(line)), "…", ".*")
		if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(printed) {
			lines = append(lines, line)
		}
	}
	return lines
}

// changing is what differs from one run to the next.
var changing = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`\x1b\[[?\d]*[a-zA-Z]|\r`), ""}, // colours and cursor moves
	{regexp.MustCompile(`(\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\dZ?`), "TIME"},
	{regexp.MustCompile(`\b(\d+m)?[\d.]+m?s\b`), "DURATION"},
	{regexp.MustCompile(`\b[0-9a-f]{7,40}\b`), "COMMIT"},
	{regexp.MustCompile(`127\.0\.0\.1:\d{5}`), "ADDRESS"},
	{regexp.MustCompile(`-\w{3}-w\d\b`), "-WORKER"},
	{regexp.MustCompile(`(?m)^ +| +$`), ""},
	{regexp.MustCompile(` +`), " "}, // a column is as wide as its widest value
}

func steady(output string) string {
	for _, each := range changing {
		output = each.pattern.ReplaceAllString(output, each.name)
	}
	return strings.TrimSuffix(output, "\n")
}

func TestOnlyWhatChangesBetweenRunsMayDifferFromTheManual(t *testing.T) {
	shown := block{"console", "$ run\n…\n10:00:01 landed  #2 shout: 36b277810\nLanded: 4 of 4 in 3s.\nAt agl_…\n"}
	example := shown.examples()[0]

	const printed = "23:59:59 \x1b[32mlanded\x1b[0m #2 shout: 4ae9d1fee\r\nLanded: 3 of 4 in 1m05s.\r\nAt agl_X\r\n"
	assert.Equal(t, []string{"Landed: 4 of 4 in 3s.\n"}, example.missing(printed))
}
