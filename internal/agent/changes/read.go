package changes

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
)

// readFiles fills in now. A file that cannot be read counts as unchanged, and is a problem.
func (c *comparison) readFiles(ctx context.Context, rules ignoreRules) error {
	ignored, err := c.findIgnored(ctx, rules)
	if err != nil {
		return err
	}

	var names, namesOnDisk []string
	for _, name := range slices.Sorted(maps.Keys(c.onDisk)) {
		if ignored[name] {
			c.leaveOut(ctx, name)
		} else {
			names = append(names, name)
			namesOnDisk = append(namesOnDisk, c.onDisk[name])
		}
	}

	for i, file := range c.disk.hashAll(ctx, namesOnDisk) {
		if file.err != nil {
			c.refuse(names[i], "cannot be read")
			file.entry = c.start[names[i]]
		}
		c.now[names[i]] = file.entry
	}
	return c.keepUnreadableFolders(ctx, rules)
}

// leaveOut counts an ignored file as unchanged. If it is in the base, the agent has stopped tracking
// it, which counts as deleting it.
func (c *comparison) leaveOut(ctx context.Context, name string) {
	if !c.base[name].exists() {
		c.now[name] = c.start[name]
	}
	if !c.disk.isCached(c.onDisk[name]) && c.writtenByAgent(ctx, name) {
		c.ignored = append(c.ignored, c.onDisk[name])
	}
}

// writtenByAgent reports whether a file is new, or differs from what the worktree began with.
func (c *comparison) writtenByAgent(ctx context.Context, name string) bool {
	if !c.start[name].exists() {
		return true
	}
	file, err := c.disk.read(ctx, c.onDisk[name], io.Discard)
	return err == nil && file != c.start[name]
}

// keepUnreadableFolders counts their files as unchanged.
func (c *comparison) keepUnreadableFolders(ctx context.Context, rules ignoreRules) error {
	for _, folder := range c.disk.unreadable {
		ignored, err := checkIgnore(ctx, rules.all, []string{folder + "/"})
		if err != nil {
			return err
		}

		matters := len(ignored) == 0
		for name, file := range c.start {
			if strings.HasPrefix(name, folder+"/") {
				c.now[name] = file
				matters = matters || c.base[name].exists()
			}
		}
		if matters {
			c.refuse(folder, "cannot be read")
		}
	}
	return nil
}

// findIgnored returns the files that stay out of the patch because of ignore rules. Staging a file
// overrides the worktree's rules. It does not override the owner's, which git in the sandbox does not
// know, so `git add --all` stages what they name.
func (c *comparison) findIgnored(ctx context.Context, rules ignoreRules) (map[string]bool, error) {
	deleted := map[string]bool{}
	for name, file := range c.base {
		if c.onDisk[name] == "" {
			deleted[file.Hash] = true
		}
	}

	var untracked, added []string
	for name, onDisk := range c.onDisk {
		switch {
		case c.base[name].exists() && (c.staged[name].exists() || len(c.staged) == 0):
		case !c.staged[name].exists():
			untracked = append(untracked, onDisk)
		case !deleted[c.staged[name].Hash]: // a tracked file stays tracked when it is moved
			added = append(added, onDisk)
		}
	}

	byAny, err := checkIgnore(ctx, rules.all, untracked)
	if err != nil {
		return nil, err
	}
	byOwner, err := c.ignoredByOwner(ctx, rules, added)
	if err != nil {
		return nil, err
	}

	ignored := map[string]bool{}
	for name, onDisk := range c.onDisk {
		if byAny[onDisk] || byOwner[onDisk] {
			ignored[name] = true
		}
	}
	return ignored, nil
}

// ignoredByOwner leaves out what the worktree's own rules take back, as git does.
func (c *comparison) ignoredByOwner(ctx context.Context, rules ignoreRules, names []string) (map[string]bool, error) {
	named, err := checkIgnore(ctx, rules.owner, names)
	if err != nil {
		return nil, err
	}
	return checkIgnore(ctx, rules.all, slices.Collect(maps.Keys(named)))
}

// readSubmodules adds to now each submodule whose folder is there, at the commit that is staged for it.
func (c *comparison) readSubmodules() {
	for _, files := range []tree{c.base, c.staged} {
		for name, file := range files {
			if file.Mode == modeSubmodule && c.disk.folders[name] {
				c.now[name] = file
			}
		}
	}
	for name, file := range c.base {
		if file.Mode == modeSubmodule {
			c.start[name] = file
		}
	}
}
