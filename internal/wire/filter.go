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

	if f.State != "" {
		f.Space = SpaceTasks
	}
	return fields.err
}

// Matches reports whether a thread passes the filter, leaving its state aside.
func (f *Filter) Matches(root Root) bool {
	if f.Space != "" && f.Space != root.Space {
		return false
	}
	for _, tag := range f.Tags {
		if !slices.Contains(root.Tags, tag) {
			return false
		}
	}
	return len(f.Authors) == 0 || slices.Contains(f.Authors, strings.ToLower(root.Author.Handle))
}
