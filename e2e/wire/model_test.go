//go:build e2e

package wire_test

import (
	"fmt"

	"github.com/anishathalye/porcupine"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

const (
	modelWorkers = 6
	theAuthor    = -1
)

// action is one call in a history. For an award, member is the bidder.
type action struct {
	tool    string
	member  int
	attempt int
	bid     string
}

// task is the model: the rules of one task, with no concurrency in sight.
type task struct {
	state      string
	holder     int
	attempt    int
	awaiting   bool // awarded, and not yet claimed
	lapsed     bool // its last holder may still report
	awardedBid string
	openBids   [modelWorkers]string
	flags      int
}

func taskModel() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return task{state: "open"} },
		Step: func(state, input, output any) (bool, any) {
			next := state.(task)
			result := output.(wiretest.Result)
			succeeds := next.apply(input.(action), result)
			return succeeds == (result.Error == "") && next.agreesWith(result), next
		},
	}
}

func (t *task) available() bool { return t.state == "open" && t.flags < 3 }

func (t *task) heldBy(member int) bool { return t.state == "claimed" && t.holder == member }

func (t *task) hold(member int) {
	t.state = "claimed"
	t.holder = member
	t.attempt++
	t.awaiting = false
	t.lapsed = false
}

func (t *task) reopen() {
	t.state = "open"
	t.awardedBid = ""
}

// apply reports whether the action succeeds, and changes the task only if it does.
func (t *task) apply(in action, result wiretest.Result) bool {
	current := in.attempt == t.attempt

	switch {
	case in.tool == "claim" && t.available():
		t.hold(in.member)
	case in.tool == "claim" && t.heldBy(in.member) && t.awaiting && t.flags < 3:
		t.awaiting = false
	case in.tool == "release" && current && (t.heldBy(in.member) || in.member == theAuthor && t.state != "open"):
		t.reopen()
	case in.tool == "report" && current && (t.heldBy(in.member) || t.lapsed && t.holder == in.member):
		t.state = "done"
		t.lapsed = false
	case in.tool == "bid" && t.available():
		t.openBids[in.member] = result.ID
	case in.tool == "award" && in.bid == t.awardedBid:
	case in.tool == "award" && t.available() && in.bid == t.openBids[in.member]:
		t.hold(in.member)
		t.awaiting = true
		t.awardedBid = in.bid
		t.openBids[in.member] = ""
	case in.tool == "leave":
		t.openBids[in.member] = ""
		if t.heldBy(in.member) {
			t.reopen()
		}
	case in.tool == "jump":
		if t.state == "claimed" {
			t.reopen()
			t.lapsed = true
		}
	case in.tool == "flag":
		t.flags++
		return result.Hidden == (t.flags == 3)
	default:
		return false
	}
	return true
}

// agreesWith checks what a result says about the task.
func (t *task) agreesWith(result wiretest.Result) bool {
	var holder string
	if t.state != "open" {
		holder = fmt.Sprint("member-", t.holder)
	}
	shown := result.Task
	if result.Claimed {
		shown = result.Post.Task
	}
	if shown.State != "" {
		return shown.State == t.state && shown.Holder == holder && shown.Attempt == t.attempt
	}
	return result.Error != wire.Unavailable && (result.Holder == "" || result.Holder == holder)
}
