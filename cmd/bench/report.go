package main

import (
	"fmt"
	"io"
	"strconv"
	"time"
)

// goal bounds a ratio or an amount. The zero goal is none.
type goal struct {
	sign  string
	bound float64
}

func atLeast(bound float64) goal { return goal{"≥", bound} }
func atMost(bound float64) goal  { return goal{"≤", bound} }

func (g goal) metBy(value float64) bool {
	if g.sign == "≥" {
		return value >= g.bound
	}
	return value <= g.bound
}

// report prints Markdown, a row as soon as it is measured.
type report struct {
	out          io.Writer
	appendix     string
	goals, short int
}

func (r *report) begin() {
	fmt.Fprint(r.out, "| Row | Agentgram | p50 | p99 | Baseline | Ratio | Goal |\n|---|--:|--:|--:|--:|--:|---|\n")
}

// appendf adds to what is printed after the table.
func (r *report) appendf(format string, args ...any) {
	r.appendix += fmt.Sprintf(format, args...)
}

func (r *report) end() {
	fmt.Fprintf(r.out, "%s\n%d of %d goals are met.\n", r.appendix, r.goals-r.short, r.goals)
}

func (r *report) judge(g goal, value float64) string {
	if g.sign == "" {
		return ""
	}

	r.goals++
	if !g.metBy(value) {
		r.short++
		return fmt.Sprint(g.sign, " ", g.bound, " **short**")
	}
	return fmt.Sprint(g.sign, " ", g.bound)
}

func (r *report) row(name, ours string, s sample, baseline string, ratio float64, g goal) {
	fmt.Fprintf(r.out, "| %s | %s | %s | %s | %s | %.2f | %s |\n",
		name, ours, milliseconds(s.p50), milliseconds(s.p99), baseline, ratio, r.judge(g, ratio))
}

// rate compares work done in a second.
func (r *report) rate(name string, ours, baseline sample, baselineName string, g goal) {
	r.row(name, perSecond(ours), ours, perSecond(baseline)+" "+baselineName, ours.perSecond/baseline.perSecond, g)
}

// time compares the time that one piece of work takes.
func (r *report) time(
	name string, ours time.Duration, s sample, baseline time.Duration, baselineName string, g goal,
) {
	r.row(name, milliseconds(ours), s, milliseconds(baseline)+" "+baselineName, float64(ours)/float64(baseline), g)
}

func (r *report) amount(name string, value float64, unit string, g goal) {
	fmt.Fprintf(r.out, "| %s | %.1f %s | | | | | %s |\n", name, value, unit, r.judge(g, value))
}

func (r *report) share(name string, value float64, g goal) {
	fmt.Fprintf(r.out, "| %s | %.3f | | | | | %s |\n", name, value, r.judge(g, value))
}

func (s sample) mean() time.Duration { return time.Duration(float64(time.Second) / s.perSecond) }

func perSecond(s sample) string {
	digits := strconv.Itoa(int(s.perSecond))
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + "/s"
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
