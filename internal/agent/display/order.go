package display

import (
	"maps"
	"slices"

	"agentgram/internal/agent/land"
	"agentgram/internal/agent/work"
	"agentgram/internal/wire"
)

// order keeps each step's lines in the order in which things happened. The lander hears of a result while its
// worker is still tidying up, so a step would otherwise land before it was reported.
type order map[wire.ID]*hold

// hold is a step that a worker has, with what the lander has said of it meanwhile.
type hold struct {
	worker string
	later  []entry
}

// ofWorker returns the entries that can be shown now.
func (o order) ofWorker(event work.Event, e entry) []entry {
	held := o[event.Task]
	switch {
	case held == nil && event.Kind == work.Claimed:
		o[event.Task] = &hold{worker: event.Worker}
	case held == nil:
	case event.Kind == work.Claimed: // the step has moved on, so its new lines must not wait
		o[event.Task] = &hold{worker: event.Worker}
		return append(held.later, e)
	case event.Kind.Ends() && event.Worker == held.worker:
		delete(o, event.Task)
		return append([]entry{e}, held.later...)
	}
	return []entry{e}
}

// ofLander returns the entries that can be shown now.
func (o order) ofLander(event land.Event, e entry) []entry {
	held := o[event.Step]
	if held == nil {
		return []entry{e}
	}
	held.later = append(held.later, e)
	return nil
}

// rest returns all that still waits.
func (o order) rest() []entry {
	var entries []entry
	for _, id := range slices.Sorted(maps.Keys(o)) {
		entries = append(entries, o[id].later...)
	}
	clear(o)
	return entries
}
