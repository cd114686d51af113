// Package planfile reads a plan from the Markdown that people and their tools already write.
package planfile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/wire"
)

// Plan is what a file says.
type Plan struct {
	Title   string
	Body    string // what every step should know
	Check   string
	Tags    []string
	Workers []string
	Approve bool
	Steps   []Step // in the file's order

	Line    int       // of the title
	InOrder bool      // the file states no dependency, so each step comes after the one before it
	Ticked  int       // steps that were left out because they are ticked
	Notes   []Problem // what may not have been read as it was meant
}

// Step is one step of a plan.
type Step struct {
	Name     string
	Title    string
	Body     string
	After    []string // names
	Tags     []string
	Priority wire.Priority
	Check    string

	Line int
}

// Problem is something wrong at one line of the file.
type Problem struct {
	Line    int
	Message string
}

func (p Problem) Error() string { return fmt.Sprintf("line %d: %s", p.Line, p.Message) }

// problemAt takes the index of a line, which starts at 0.
func problemAt(index int, format string, args ...any) Problem {
	return Problem{Line: index + 1, Message: fmt.Sprintf(format, args...)}
}

// reader turns the sections of a document into a plan.
type reader struct {
	*document
	sections []*section
	plan     Plan
}

// Parse reads a plan. The file's name is the title of a plan that has none. Every error is a Problem.
func Parse(filename string, source []byte) (Plan, error) {
	doc, err := readDocument(source)
	if err != nil {
		return Plan{}, err
	}

	r := reader{document: doc}
	stages := []func() error{r.findSections, r.readPlan, r.readSteps, r.nameSteps, r.linkSteps, r.refuseCycles}
	for _, stage := range stages {
		if err := stage(); err != nil {
			return Plan{}, err
		}
	}

	r.noteHeadings()
	r.collectText()
	r.plan.Title = cmp.Or(r.plan.Title, strings.TrimSuffix(filepath.Base(filename), filepath.Ext(filename)), "Plan")
	r.plan.Title, r.plan.Body = fitTitle(r.plan.Title, r.plan.Body)
	slices.SortStableFunc(r.plan.Notes, func(a, b Problem) int { return a.Line - b.Line })
	return r.plan, nil
}

// collectText gives each step its lines, and the plan all the others.
func (r *reader) collectText() {
	for _, s := range r.sections {
		body := r.take(s.body, s.end, s.indent)
		if s.ticked {
			r.plan.Ticked++
			continue
		}
		s.Title, s.Body = fitTitle(s.Title, body)
		r.plan.Steps = append(r.plan.Steps, s.Step)
	}

	r.noteLooseCheckbox()
	r.plan.Body = r.take(0, len(r.lines), 0)
}

// fitTitle shortens a title that a wire would refuse, and keeps all of it at the top of the body.
func fitTitle(title, body string) (string, string) {
	if wire.FirstChars(title, wire.MaxLine) == title {
		return title, body
	}
	return wire.FirstChars(title, wire.MaxLine-1) + "…", strings.TrimSpace(title + "\n\n" + body)
}
