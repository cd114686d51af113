package land

import (
	"context"
	"fmt"
	"strings"

	"agentgram/internal/agent/check"
	"agentgram/internal/protocol"
	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// NeedKind says what the owner is needed for.
type NeedKind string

// The kinds of need.
const (
	Approval NeedKind = "approval"
	Question NeedKind = "question"
	Failure  NeedKind = "failed"
	Stopped  NeedKind = "stopped"
	RedEnd   NeedKind = "red"
	Stuck    NeedKind = "stuck"
)

// Need is something that waits for the owner.
type Need struct {
	Kind     NeedKind
	Step     wire.ID // zero if it is about the whole plan
	Name     string  // the step's
	Why      string  // safe to print; it may have several lines
	URL      string  // where to read more
	Command  string  // answers it, if a command can
	SendBack string  // the command that refuses an approval
}

// String is an indented paragraph. What an agent wrote stands behind a bar, so that it cannot pass for the command.
func (n Need) String() string {
	var text strings.Builder
	if n.Step == 0 {
		fmt.Fprintf(&text, "  The plan (%s): %s\n", n.Kind, n.URL)
	} else {
		fmt.Fprintf(&text, "  #%s %s (%s): %s\n", n.Step, n.Name, n.Kind, n.URL)
	}
	for line := range strings.SplitSeq(strings.TrimSpace(n.Why), "\n") {
		fmt.Fprintln(&text, strings.TrimRight("    | "+line, " \r"))
	}
	if n.Command != "" {
		fmt.Fprintf(&text, "    %s\n", n.Command)
	}
	if n.SendBack != "" {
		fmt.Fprintf(&text, "    Or send it back: %s\n", n.SendBack)
	}
	return text.String()
}

// needs lists what waits for the owner. It leaves out the steps that only wait for those.
func (q *queue) needs(ctx context.Context) []Need {
	if why := q.plan.stoppedBy(); why != "" {
		return []Need{{Kind: Stopped, Why: why, URL: q.plan.Post.URL}}
	}

	var needs []Need
	for _, step := range q.plan.Steps {
		held, isHeld := q.heldNeed(step)
		switch {
		case isHeld:
			needs = append(needs, held)
		case step.State == wire.StateFailed:
			needs = append(needs, q.failure(ctx, step))
		case step.Question != 0 && (step.State == wire.StateBlocked || step.State == wire.StateOpen):
			needs = append(needs, q.question(ctx, step))
		}
	}

	if q.final != nil && !q.final.Passed {
		needs = append(needs, Need{Kind: RedEnd, Why: "all has landed, but " + q.final.String(), URL: q.plan.Post.URL})
	}
	if len(needs) == 0 && !q.plan.has(wire.StateOpen, wire.StateClaimed, wire.StateSubmitted) {
		return q.blocked()
	}
	return needs
}

func (q *queue) blocked() []Need {
	var needs []Need
	for _, step := range q.plan.Steps {
		if step.State == wire.StateBlocked {
			needs = append(needs, q.need(Stuck, step, fmt.Sprintf("it waits for %v", step.WaitingFor), ""))
		}
	}
	return needs
}

func (q *queue) tellNeeds(ctx context.Context) {
	told := map[wire.ID]string{}
	for _, need := range q.needs(ctx) {
		first, _, _ := strings.Cut(need.Why, "\n")
		told[need.Step] = first + need.Command
		if q.told[need.Step] == told[need.Step] {
			continue
		}

		event := Event{Kind: Waiting, Step: need.Step, Name: need.Name, Text: string(need.Kind) + ": " + first}
		if need.Kind == RedEnd {
			event = Event{Kind: Paused, Step: need.Step, Name: need.Name, Text: need.Why}
		}
		event.Command = need.Command
		if need.Command != "" {
			event.Desk = q.Membership.OpenCommand()
		}
		q.emit(event)
	}
	q.told = told
}

func (q *queue) need(kind NeedKind, step protocol.StepLine, why, call string) Need {
	need := Need{Kind: kind, Step: step.ID, Name: step.Name, Why: invisible.SpellBytes(why)}
	need.URL = q.Membership.Link(step.ID)
	if call != "" {
		need.Command = fmt.Sprintf("agentgram call --wire %s %s", q.Membership.URL, call)
	}
	return need
}

func (q *queue) approval(r *result, why string) Need {
	need := q.need(Approval, r.step, why, fmt.Sprintf("confirm id=%s works=true", r.post.ID))
	need.URL = r.post.URL
	need.SendBack = fmt.Sprintf("agentgram call --wire %s release id=%s attempt=%d reason='WHAT IS WRONG'",
		q.Membership.URL, r.step.ID, r.step.Attempt)
	return need
}

func (q *queue) stuck(step protocol.StepLine, why string) Need {
	call := fmt.Sprintf("release id=%s attempt=%d reason='Do it again.'", step.ID, step.Attempt)
	return q.need(Stuck, step, why, call)
}

func (q *queue) redEnd(step protocol.StepLine, alone check.Outcome) Need {
	why := "the plan's check is red without this step too, so no step is blamed. Repair the machine or the check, " +
		"add a step that fixes it, or pass --red-base.\n" + alone.String()
	return q.need(RedEnd, step, why, "")
}

func (q *queue) question(ctx context.Context, step protocol.StepLine) Need {
	why := "its agent has asked a question"
	thread, _ := protocol.ReadThread(ctx, q.Membership, step.ID) // the step's page has it too
	if post, found := thread.Find(step.Question); found && post.Content != "" {
		why = post.Content.Body()
	}
	return q.need(Question, step, why, fmt.Sprintf("reply id=%s body='YOUR ANSWER'", step.Question))
}

func (q *queue) failure(ctx context.Context, step protocol.StepLine) Need {
	why := fmt.Sprintf("it was given up after %d attempts", step.Attempt)
	thread, _ := protocol.ReadThread(ctx, q.Membership, step.ID) // the step's page has it too
	if len(thread.Replies) > 0 {
		why += ".\n" + thread.Replies[len(thread.Replies)-1].Content.Body()
	}
	call := fmt.Sprintf("release id=%s attempt=%d reason='WHAT TO DO DIFFERENTLY'", step.ID, step.Attempt)
	return q.need(Failure, step, why, call)
}
