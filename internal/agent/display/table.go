package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgram/internal/agent/land"
	"agentgram/internal/agent/work"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	barWidth  = 20
	stepWidth = 28
)

// table is what is going on now.
type table struct {
	began   time.Time
	steps   []protocol.StepLine // of the plan, if there is one
	workers []*row
	lander  *row
	busy    *row       // what comes before the work
	ended   work.Usage // of the holds that are over
	pause   string     // why the workers wait, if they do
}

// row is a worker, or the lander.
type row struct {
	name  string
	step  string
	since time.Time // zero while it has no step
	usage work.Usage
	doing string
}

// label names a step as its plan does, and any other task by its title.
func (t *table) label(id wire.ID, title string) string {
	if id == 0 {
		return ""
	}
	for _, step := range t.steps {
		if step.ID == id {
			title = cmp.Or(step.Name, title)
		}
	}
	return join(" ", "#"+id.String(), oneLine(title))
}

func (t *table) worker(name string) *row {
	at, found := slices.BinarySearchFunc(t.workers, name, func(r *row, name string) int {
		return strings.Compare(r.name, name)
	})
	if !found {
		t.workers = slices.Insert(t.workers, at, &row{name: name})
	}
	return t.workers[at]
}

func (t *table) noteWork(event work.Event, now time.Time) {
	switch event.Kind {
	case work.Paused:
		t.pause = oneLine(event.Text)
	case work.Resumed:
		t.pause = ""
	}
	if event.Worker == "" {
		return
	}

	r := t.worker(safe(event.Worker))
	switch {
	case event.Kind.Ends():
		t.ended = t.ended.Add(event.Usage)
		*r = row{name: r.name}
	case event.Kind == work.Idle:
		*r = row{name: r.name}
	case event.Task != 0:
		r.step = t.label(event.Task, event.Title)
		r.since = cmp.Or(r.since, now)
		r.usage = event.Usage
		r.doing = doing(event, r.doing)
	}
}

func doing(event work.Event, before string) string {
	switch event.Kind {
	case work.Claimed:
		return "starting"
	case work.Working:
		return cmp.Or(oneLine(event.Text), "working")
	case work.Checking:
		return "checking: " + oneLine(event.Text)
	case work.Resumed:
		return before
	}
	return event.Kind.String()
}

func (t *table) noteLanding(event land.Event, now time.Time) {
	switch event.Kind {
	case land.Checking:
		t.lander = &row{name: "landing", step: t.label(event.Step, event.Name), since: now}
		t.lander.doing = "checking: " + oneLine(event.Text)
	case land.Paused:
		t.lander = &row{name: "landing", doing: "paused: " + oneLine(event.Text)}
	default:
		t.lander = nil
	}
}

func (t *table) lines(now time.Time, width int, s style) []string {
	if t.busy != nil {
		return []string{s.paint(faint, cut("  "+duration(now.Sub(t.busy.since))+"  "+t.busy.doing, width-1))}
	}

	rows := slices.Clone(t.workers)
	if t.lander != nil {
		rows = append(rows, t.lander)
	}
	if len(rows) == 0 && len(t.steps) == 0 && t.pause == "" {
		return nil
	}

	var texts [][]string
	total := t.ended
	for _, r := range rows {
		texts = append(texts, r.cells(now))
		total = total.Add(r.usage)
	}

	heading := join(" · ", t.progress(), duration(now.Sub(t.began)), tokens(total), cost(total))
	lines := []string{"", s.paint(bold, cut(heading, width-1))}
	if t.pause != "" {
		lines = append(lines, s.paint(yellow, cut("  paused: "+t.pause, width-1)))
	}
	for i, line := range columns(texts) {
		tone := plain
		if rows[i].doing == "" {
			tone = faint
		}
		lines = append(lines, s.paint(tone, cut(line, width-1)))
	}
	return lines
}

func (r *row) cells(now time.Time) []string {
	if r.since.IsZero() {
		return []string{r.name, "", "", "", cmp.Or(r.doing, "idle")}
	}
	spent := cmp.Or(cost(r.usage), tokens(r.usage))
	return []string{r.name, cut(r.step, stepWidth), duration(now.Sub(r.since)), spent, r.doing}
}

func (t *table) progress() string {
	var all, landed, waiting int
	for _, step := range t.steps {
		if step.State != wire.StateCancelled {
			all++
		}
		if step.State == wire.StateDone {
			landed++
		}
		if step.State == wire.StateFailed || (step.State == wire.StateBlocked && step.Question != 0) {
			waiting++
		}
	}
	if all == 0 {
		return ""
	}

	filled := barWidth * landed / all
	bar := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
	text := fmt.Sprintf("%s %d of %d landed", bar, landed, all)
	if waiting > 0 {
		text += fmt.Sprintf(" · %d waiting for you", waiting)
	}
	return text
}
