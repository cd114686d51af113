package display

import (
	"fmt"
	"strings"
	"time"

	"agentgram/internal/agent/land"
	"agentgram/internal/agent/work"
)

const (
	kindWidth = 9

	maxLogText      = 2000 // cells of an event's text in a pipe
	maxTerminalText = 160  // and in each line on a terminal
	maxDetailLines  = 8
)

// entry is an event in words. Apart from text, its fields are safe to print.
type entry struct {
	kind  string // "" if the event is not worth a line
	color color
	step  string
	note  string // who did it, and what it cost
	text  string

	command string // for the owner to run
	desk    string // the command that opens the desk, where the owner can do the same

	passing  bool // on a terminal it shows only in the table
	detailed bool // the owner may have to act on its text, so a terminal shows more than the first line
}

func workEntry(event work.Event, step string) entry {
	e := entry{kind: event.Kind.String(), step: step, note: safe(event.Worker), text: withoutFences(event.Text)}
	if event.Kind.Ends() {
		e.note = join(", ", e.note, duration(event.Usage.Time), tokens(event.Usage), cost(event.Usage))
	}

	switch event.Kind {
	case work.Idle:
		return entry{}
	case work.Working:
		if event.Text == "" {
			return entry{}
		}
		e.passing = true
	case work.Checking:
		e.passing = true
	case work.Claimed:
		if !strings.HasSuffix(step, oneLine(event.Title)) {
			e.text = join(": ", event.Title, event.Text)
		}
	case work.CheckRed, work.Refused, work.Released, work.Lost:
		e.color = yellow
	case work.Failed:
		e.color = red
		e.detailed = true
	case work.Asked, work.LimitReached:
		e.color = yellow
		e.detailed = true
	case work.Paused:
		e.color = yellow
		e.detailed = true
		if !event.Until.IsZero() {
			e.note = join(", ", e.note, "until "+event.Until.Format("15:04"))
		}
	}
	return e
}

func landEntry(event land.Event, step string) entry {
	e := entry{kind: string(event.Kind), step: step, text: withoutFences(event.Text), command: safe(event.Command)}
	e.desk = safe(event.Desk)

	switch event.Kind {
	case land.Checking:
		e.kind = "landing"
		e.passing = true
	case land.Landed:
		e.color = green
	case land.SentBack:
		e.color = yellow
	case land.Waiting, land.Paused, land.BranchChanged:
		e.color = yellow
		e.detailed = true
	}
	return e
}

// withoutFences drops the Markdown around a check's output, which is there for the wire's pages.
func withoutFences(text string) string {
	return strings.NewReplacer("\n\n~~~~\n", "\n", "\n~~~~", "").Replace(text)
}

// subject is what stands between the kind and the text.
func (e entry) subject() string {
	if e.note == "" {
		return e.step
	}
	return join(" ", e.step, "("+e.note+")")
}

// logLine is always one line, so that no text can pass for another event.
func (e entry) logLine(now time.Time) string {
	rest := join(" → ", join(": ", e.subject(), cut(oneLine(e.text), maxLogText)), e.command)
	return strings.TrimRight(fmt.Sprintf("%s %s %s", now.Format(time.TimeOnly), pad(e.kind, kindWidth), rest), " ")
}

// terminalLines puts further lines of the text behind a bar, for the same reason.
func (e entry) terminalLines(now time.Time, s style) []string {
	text := safeLines(strings.TrimSpace(e.text))
	if !e.detailed {
		text = []string{cut(oneLine(e.text), maxTerminalText)}
	}

	lines := []string{join(" ",
		s.paint(faint, now.Format(time.TimeOnly)),
		s.paint(e.color, pad(e.kind, kindWidth)),
		join(": ", e.subject(), cut(text[0], maxLogText)),
	)}

	// The end of an output usually says most.
	details := text[1:]
	for _, line := range details[max(0, len(details)-maxDetailLines):] {
		lines = append(lines, s.paint(faint, "         | ")+cut(line, maxTerminalText))
	}
	if e.command != "" {
		lines = append(lines, "         "+s.paint(bold, e.command))
	}
	if e.desk != "" {
		lines = append(lines, "         Or at your desk: "+s.paint(bold, e.desk))
	}
	return lines
}
