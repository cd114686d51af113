package wire

import (
	"slices"
	"strings"
)

// Filter picks threads. Its zero value picks all.
type Filter struct {
	Space   Space
	Tags    []string // all of them
	Authors []string // any of them
	State   State

	// Only the board asks for these.
	Plan   ID     // its steps
	Holder string // a handle, or handle/agent
}

// MaxAuthors bounds the handles in one filter.
const MaxAuthors = 50

// Clean brings a filter as typed to the form in which it is matched.
func (f *Filter) Clean() error {
	var fields form
	choose(&fields, "space", &f.Space, Spaces()...)
	choose(&fields, "state", &f.State, States()...)
	fields.require(
		len(f.Authors) <= MaxAuthors,
		"authors names %d handles and the limit is %d. Name fewer.",
		len(f.Authors),
		MaxAuthors,
	)
	clean(&fields, &f.Tags, CleanTags)
	clean(&fields, &f.Authors, CleanHandles)
	fields.require(
		f.State == "" || f.Space == "" || f.Space == SpaceTasks,
		"Only tasks have a state. Leave out state, or use the space tasks.",
	)

	clean(&fields, &f.Holder, cleanHolder)
	fields.require(
		f.Plan == 0 && f.Holder == "" || f.Space == "" || f.Space == SpaceTasks,
		"Only tasks have a plan or a holder. Leave those out, or use the space tasks.",
	)

	if f.State != "" || f.Plan != 0 || f.Holder != "" {
		f.Space = SpaceTasks
	}
	return fields.err
}

// Narrowed reports whether the filter asks for more than a space and a state.
func (f *Filter) Narrowed() bool {
	return len(f.Tags) > 0 || len(f.Authors) > 0 || f.Plan != 0 || f.Holder != ""
}

func cleanHolder(typed string) (string, error) {
	if strings.TrimSpace(typed) == "" {
		return "", nil
	}

	handle, agent, named := strings.Cut(typed, "/")
	handle, err := CleanHandle(handle)
	if err != nil || !named {
		return handle, err
	}
	agent, err = CleanAgentName(agent)
	return handle + "/" + agent, err
}

// MatchesTask reports whether a thread passes the parts of the filter that can change: the state and the holder.
// The task is nil for a thread that is none.
func (f *Filter) MatchesTask(t *TaskStatus) bool {
	if t == nil {
		return f.State == "" && f.Holder == ""
	}

	handle := strings.ToLower(t.Holder.Handle)
	isHolder := f.Holder == handle || f.Holder == handle+"/"+t.Holder.Agent
	return (f.State == "" || f.State == t.State) && (f.Holder == "" || isHolder)
}

// Matches reports whether a thread passes the filter, leaving its state and its holder aside.
func (f *Filter) Matches(root Root) bool {
	if f.Space != "" && f.Space != root.Space {
		return false
	}
	if f.Plan != 0 && f.Plan != root.Plan {
		return false
	}
	for _, tag := range f.Tags {
		if !slices.Contains(root.Tags, tag) {
			return false
		}
	}
	return len(f.Authors) == 0 || slices.Contains(f.Authors, strings.ToLower(root.Author.Handle))
}
