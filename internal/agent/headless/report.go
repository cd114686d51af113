package headless

import (
	"path/filepath"
	"strings"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/text/invisible"
)

// report is what one process of a client has said so far.
type report struct {
	conversation string
	pastHook     bool   // the hook that opens a conversation should have run by now
	answered     bool   // the model has said or done something
	activity     string // of the latest event alone
	words        string

	final      bool
	overBudget bool
	problem    string    // the latest error; after the final event, empty means success
	kind       Kind      // of that problem, if the client tells more than its text
	until      time.Time // when its quota is reset

	usage Usage // of this process
	total Usage // of the whole conversation, where the client counts that way
}

// counted is the total that a conversation's results have already included.
type counted struct {
	home.Format
	Conversation string `json:"conversation"`
	Usage
}

// usageSince returns what this process used, and remembers in dir how far the conversation has been counted.
func (r *report) usageSince(dir string) Usage {
	if r.total == (Usage{}) {
		return r.usage
	}

	// Without the record, the whole total counts: a limit is then reached early, and never late.
	path := filepath.Join(dir, "usage.json")
	var before counted
	if found, _ := home.Read(path, &before); !found || before.Conversation != r.conversation {
		before = counted{}
	}
	_ = home.Write(path, &counted{Conversation: r.conversation, Usage: r.total})

	return r.usage.Add(Usage{
		Tokens:  growth(before.Tokens, r.total.Tokens),
		CostUSD: growth(before.CostUSD, r.total.CostUSD),
	})
}

// growth takes a total that has shrunk to have started again from zero.
func growth[T int64 | float64](before, now *T) *T {
	if before == nil || now == nil || *now < *before {
		return now
	}
	return known(*now - *before)
}

// oneLine makes a client's text fit to show in a terminal.
func oneLine(text string, length int) string {
	line := []rune(invisible.Spell(strings.Join(strings.Fields(text), " ")))
	if len(line) > length {
		return string(line[:length-1]) + "…"
	}
	return string(line)
}
