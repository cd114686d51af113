package session

import (
	"slices"
	"syscall"
)

// relative is what the process table says of one process.
type relative struct{ pid, parent, group int }

// family lists the process groups that an agent has started, its own first. Clients run each command
// in a group of its own, and an adapter may exit before its client has ended them. A daemon, whose
// parent has already gone, is not one of the family.
type family []int

// grown returns the family with the groups of all its members' descendants.
func (f family) grown() family {
	table := processTable()
	groupOf := map[int]int{}
	for _, p := range table {
		groupOf[p.pid] = p.group
	}

	groups := slices.Clone(f)
	for i := 0; i < len(groups); i++ {
		for _, p := range table {
			if groupOf[p.parent] == groups[i] && !slices.Contains(groups, p.group) {
				groups = append(groups, p.group)
			}
		}
	}
	return groups
}

// kill ends the whole family. It is frozen first, so that no member starts a group that is not seen.
func (f family) kill() {
	for {
		f.signal(syscall.SIGSTOP)
		known := len(f)
		f = f.grown()
		if len(f) == known {
			break
		}
	}
	f.signal(syscall.SIGKILL)
}

func (f family) signal(signal syscall.Signal) {
	for _, group := range f {
		_ = syscall.Kill(-group, signal) // The group may have gone.
	}
}
