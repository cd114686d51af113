package work

import (
	"slices"
	"strings"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// Filter says which tasks to take. With neither a plan nor authors, they are the account's own.
type Filter struct {
	Task    wire.ID  `json:"task,omitempty"` // this one alone, once
	Plan    wire.ID  `json:"plan,omitempty"`
	Tags    []string `json:"tags,omitempty"`    // all of them
	Authors []string `json:"authors,omitempty"` // any of them, or wire.Anyone
}

// Check also brings tags and handles to the form in which the wire matches them.
func (f *Filter) Check() error {
	cleaned := wire.Filter{Tags: f.Tags, Authors: f.Authors}
	if err := cleaned.Clean(); err != nil {
		return err
	}
	f.Tags = cleaned.Tags
	f.Authors = cleaned.Authors

	if slices.Contains(f.Authors, wire.Anyone) && f.Plan == 0 && len(f.Tags) == 0 {
		return wire.Invalid.Errorf("--authors %s needs --tags, to say which of everyone's tasks to take.", wire.Anyone)
	}
	return nil
}

func (f Filter) forAccount(handle string) Filter {
	if f.Plan == 0 && len(f.Authors) == 0 {
		f.Authors = []string{strings.ToLower(handle)}
	}
	return f
}

func (f Filter) admitsAnyAuthor() bool {
	return len(f.Authors) == 0 || slices.Contains(f.Authors, wire.Anyone)
}

func (f Filter) claimArgs(key string) protocol.ClaimArgs {
	args := protocol.ClaimArgs{Plan: f.Plan, Tags: f.Tags, Key: key}
	if !f.admitsAnyAuthor() {
		args.Authors = f.Authors
	}
	return args
}

// covers tells whether this filter would have won what an entry stands for. Of a task's tags, only those that
// its claim asked for are known.
func (f Filter) covers(e *entry) bool {
	if f.Task != 0 || e.Filter.Task != 0 {
		return f.Task == e.Filter.Task
	}
	for _, tag := range f.Tags {
		if !slices.Contains(e.Filter.Tags, tag) {
			return false
		}
	}
	if e.Task.ID == 0 {
		return f.Plan == e.Filter.Plan && slices.Equal(f.Authors, e.Filter.Authors)
	}

	isOfPlan := f.Plan == 0 || f.Plan == e.Task.Plan
	return isOfPlan && (f.admitsAnyAuthor() || slices.Contains(f.Authors, strings.ToLower(e.Task.Author)))
}
