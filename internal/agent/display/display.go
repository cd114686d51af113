// Package display shows the owner what workers and a lander are doing, and afterwards what they did.
//
// A pipe gets a line for each event. A terminal gets a line for each event that matters later, above a live table.
package display

import (
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"time"

	"agentgram/internal/agent/land"
	"agentgram/internal/agent/work"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// maxPending bounds the lines that wait for a reader who has stopped reading.
const maxPending = 10_000

// Display never makes its callers wait for its output. It is safe for concurrent use.
type Display struct {
	screen screen
	now    func() time.Time

	mu      sync.Mutex
	table   table
	order   order
	pending []string
	dropped int

	transcripts map[wire.ID]string

	changed chan struct{}
	closing chan struct{}
	closed  chan struct{}
	close   sync.Once
}

// New starts a display, which must be closed before anything else writes to out.
func New(out io.Writer) *Display { return start(newScreen(out), time.Now) }

func start(s screen, now func() time.Time) *Display {
	d := &Display{
		screen:      s,
		now:         now,
		table:       table{began: now()},
		order:       order{},
		transcripts: map[wire.ID]string{},

		changed: make(chan struct{}, 1),
		closing: make(chan struct{}),
		closed:  make(chan struct{}),
	}
	go d.drawUntilClosed()
	return d
}

// IsTerminal tells whether a person is watching, and not a log.
func (d *Display) IsTerminal() bool { return d.screen.isTerminal() }

// Say prints text, which may have several lines.
func (d *Display) Say(text string) {
	d.change(func() { d.print(safeLines(text)...) })
}

// Busy shows on a terminal how long something has been going on, until done is called.
func (d *Display) Busy(doing string) (done func()) {
	d.change(func() { d.table.busy = &row{since: d.now(), doing: oneLine(doing)} })
	return func() {
		d.change(func() { d.table.busy = nil })
	}
}

// Work shows a worker's event.
func (d *Display) Work(event work.Event) {
	d.change(func() {
		if event.Kind == work.Failed {
			d.transcripts[event.Task] = event.Transcript
		}
		d.table.noteWork(event, d.now())
		d.log(d.order.ofWorker(event, workEntry(event, d.table.label(event.Task, event.Title))))
	})
}

// Land shows a lander's event.
func (d *Display) Land(event land.Event) {
	d.change(func() {
		d.table.noteLanding(event, d.now())
		d.log(d.order.ofLander(event, landEntry(event, d.table.label(event.Step, event.Name))))
	})
}

// Plan shows where the plan stands.
func (d *Display) Plan(plan protocol.ThreadResult) {
	d.change(func() { d.table.steps = plan.Steps })
}

// Transcripts returns the path of the latest failed attempt at each task.
func (d *Display) Transcripts() map[wire.ID]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.transcripts)
}

// Close prints what is left, and removes the table.
func (d *Display) Close() {
	d.change(func() { d.log(d.order.rest()) })
	d.close.Do(func() { close(d.closing) })
	<-d.closed
}

func (d *Display) change(change func()) {
	d.mu.Lock()
	change()
	d.mu.Unlock()

	select {
	case d.changed <- struct{}{}:
	default:
	}
}

func (d *Display) log(entries []entry) {
	for _, e := range entries {
		switch {
		case e.kind == "":
		case !d.IsTerminal():
			d.print(e.logLine(d.now()))
		case !e.passing:
			d.print(e.terminalLines(d.now(), d.screen.style)...)
		}
	}
}

func (d *Display) print(lines ...string) {
	if len(d.pending) >= maxPending {
		d.dropped += len(lines)
		return
	}
	d.pending = append(d.pending, lines...)
}

func (d *Display) drawUntilClosed() {
	defer close(d.closed)
	clock := time.NewTicker(time.Second)
	defer clock.Stop()

	for {
		select {
		case <-d.closing:
			lines, _ := d.take()
			d.screen.draw(lines, nil)
			return
		case <-d.changed:
		case <-clock.C:
		}
		d.screen.draw(d.take())
	}
}

func (d *Display) take() (lines, table []string) {
	d.mu.Lock()
	defer d.mu.Unlock()

	lines = d.pending
	if d.dropped > 0 {
		lines = append(lines, fmt.Sprintf("(%d lines were left out, because nothing was reading them)", d.dropped))
	}
	d.pending = nil
	d.dropped = 0

	if d.IsTerminal() {
		width, _ := d.screen.size()
		table = d.table.lines(d.now(), width, d.screen.style)
	}
	return lines, table
}

func safeLines(text string) []string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = safe(line)
	}
	return lines
}
