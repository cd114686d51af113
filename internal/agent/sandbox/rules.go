package sandbox

import (
	"cmp"
	"slices"
	"strings"
)

type access int

const (
	hidden access = iota
	readOnly
	writable
)

type rule struct {
	path   string
	access access
}

// rules puts a folder before what is inside it, since in both sandboxes a later rule overrides an earlier one.
func (s Spec) rules(system []string) []rule {
	var all []rule
	add := func(access access, paths ...string) {
		for _, path := range paths {
			if path != "" && path != "/" {
				all = append(all, rule{path, access})
			}
		}
	}
	add(readOnly, system...)
	add(readOnly, s.Read...)
	add(hidden, s.Hide...)
	add(writable, s.Home)
	add(writable, s.Write...)

	slices.SortFunc(all, func(a, b rule) int {
		return cmp.Or(strings.Compare(a.path, b.path), cmp.Compare(a.access, b.access))
	})

	var needed []rule
	for _, rule := range all {
		readableAlready := rule.access == readOnly && accessTo(needed, rule.path) == readOnly
		if !readableAlready {
			needed = append(needed, rule)
		}
	}
	return slices.Compact(needed)
}

func accessTo(rules []rule, path string) access {
	for _, rule := range slices.Backward(rules) {
		if Within(rule.path, path) {
			return rule.access
		}
	}
	return hidden
}

// Allows judges a real path by the spec's own lists, for what acts outside the sandbox.
func (s Spec) Allows(path string, write bool) bool {
	access := accessTo(s.rules(nil), path)
	return access == writable || (access == readOnly && !write)
}

// Within tells whether path is dir or lies under it. Both must be clean.
func Within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
