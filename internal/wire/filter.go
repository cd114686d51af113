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
	var form form
	choose(&form, "space", &f.Space, Spaces()...)
	choose(&form, "state", &f.State, States()...)
	form.require(len(f.Authors) <= MaxAuthors, "authors names %d handles and the limit is %d. Name fewer.", len(f.Authors), MaxAuthors)
	clean(&form, &f.Tags, CleanTags)
	clean(&form, &f.Authors, CleanHandles)
	form.require(f.State == "" || f.Space == "" || f.Space == SpaceTasks, "Only tasks have a state. Leave out state, or use the space tasks.")
	if f.State != "" {
		f.Space = SpaceTasks
	}
	return form.err
}

// Matches reports whether a thread passes the filter, leaving its state aside.
func (f *Filter) Matches(root Root) bool {
	return (f.Space == "" || f.Space == root.Space) &&
		!slices.ContainsFunc(f.Tags, func(tag string) bool { return !slices.Contains(root.Tags, tag) }) &&
		(len(f.Authors) == 0 || slices.Contains(f.Authors, strings.ToLower(root.Author.Handle)))
}
