// Package names chooses the names under which a machine's agents act, so that no two at work share one and a
// project's next run gets its earlier name back.
package names

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/wire"
)

// Name is a membership under a name, which stays taken until Close or the end of the process.
type Name struct {
	Membership *client.Membership
	Reader     string // its mark in the inbox, or "" for the wire's default, which is the name

	lock *flock.Flock // nil if the name was not chosen here
}

// Close ends the connection and frees the name.
func (n *Name) Close() {
	n.Membership.Close()
	if n.lock != nil {
		_ = n.lock.Close() // closing the file frees it in any case
	}
}

// Choose names the agent of a client that was started in project, which is a real path: shop-k3f, then shop-k3f-2
// and so on. A name that was asked for is kept, as is a token's. Inside a task's worktree it is the holder's.
func Choose(m *client.Membership, project string) (*Name, error) {
	tasks := taskstore.At(m.Dirs)
	if task, _ := tasks.Active(project); task != nil && task.Wire == m.URL { // claim reports a damaged record
		return &Name{Membership: m.ByDefaultAs(task.Agent)}, nil
	}
	if m.Agent() != "" {
		return keep(m, project), nil
	}

	record, err := recordOf(m.Dirs, project)
	if err != nil {
		return nil, err
	}
	series := numbered(record.Name + "-")
	series[0] = record.Name

	name, err := takeFirstFree(m, series)
	if err == nil && name.Membership.Agent() == record.Name {
		name.Reader = record.Reader
	}
	return name, err
}

// Worker names one more of a runner's workers in project: shop-k3f-w1, or ci-w1 if the name ci was asked for.
// Workers have a series of their own, so that none takes the name and the notices of a person's agent.
// With an agent's token, all have the token's name.
func Worker(m *client.Membership, project string) (*Name, error) {
	if m.TokenAgent() != "" {
		return keep(m, project), nil
	}
	if m.Agent() != "" {
		return takeFirstFree(m, numbered(shorten(m.Agent(), maxStem)+"-w"))
	}

	record, err := recordOf(m.Dirs, project)
	if err != nil {
		return nil, err
	}
	return takeFirstFree(m, numbered(record.Name+"-w"))
}

// keep leaves a membership its name. All of a machine's projects share a token's name, so each has its own mark.
func keep(m *client.Membership, project string) *Name {
	name := &Name{Membership: m.Copy()}
	if m.TokenAgent() != "" {
		name.Reader = readerOf(project)
	}
	return name
}

func numbered(prefix string) []string {
	var series []string
	for n := 1; n <= maxAtWork; n++ {
		series = append(series, fmt.Sprint(prefix, n))
	}
	return series
}

// takeFirstFree first tries the names that hold a task, so that work which was cut short goes on.
func takeFirstFree(m *client.Membership, series []string) (*Name, error) {
	dir := filepath.Join(m.Dirs.State, namesDir, "at-work", home.Key(m.URL))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}

	for _, name := range slices.Concat(holdersAmong(m, series), series) {
		lock := flock.New(filepath.Join(dir, name))
		taken, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("take the name %s: %w", name, err)
		}
		if taken {
			return &Name{Membership: m.ByDefaultAs(name), lock: lock}, nil
		}
	}
	return nil, wire.Conflict.Errorf("All %d names from %s on are at work on this machine. Stop an agent first.",
		len(series), series[0])
}

func holdersAmong(m *client.Membership, series []string) []string {
	tasks, _ := taskstore.At(m.Dirs).List() // a record that cannot be read only loses its place in the order
	return slices.DeleteFunc(slices.Clone(series), func(name string) bool {
		return !slices.ContainsFunc(tasks, func(t *taskstore.Task) bool { return t.Wire == m.URL && t.Agent == name })
	})
}
