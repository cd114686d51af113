// Package project knows the folders that the owner has opened to the chat, and names sessions after them.
package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// maxName, in bytes, lets a name fit in a button's command.
const maxName = 40

// NameFor makes a name that can be typed in a chat out of a folder's.
func NameFor(dir string) string {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(dir)), func(r rune) bool { return !fitsName(r) })
	name := strings.Join(words, "-")
	name = strings.ToValidUTF8(name[:min(len(name), maxName)], "")

	if CheckName(name) != nil {
		return "project"
	}
	return name
}

// CheckName refuses a name that could not be typed after a command, or told from a conversation's number.
func CheckName(name string) error {
	hasOtherCharacter := strings.ContainsFunc(name, func(r rune) bool { return !fitsName(r) })
	if len(name) > maxName || hasOtherCharacter || !strings.ContainsFunc(name, unicode.IsLetter) {
		return fmt.Errorf("a project's name is up to %d letters, digits, dots, hyphens or underscores, "+
			"with at least one letter, and %q is not", maxName, name)
	}
	return nil
}

func fitsName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r)
}

// All lists the projects by name. The folder in which the owner paired is one without being added.
func All(tx *state.Tx) []state.Project {
	projects := state.Projects.All(tx, "")

	paired := access.PairedWatcher(tx).Agent
	isPaired := func(p state.Project) bool { return p.Cwd == paired.Cwd }
	if paired.Cwd == "" || slices.ContainsFunc(projects, isPaired) {
		return projects
	}

	name := NameFor(paired.Cwd)
	for n := 2; state.Projects.Has(tx, state.KeyOf(name)); n++ {
		name = fmt.Sprintf("%s-%d", NameFor(paired.Cwd), n)
	}
	projects = append(projects, state.Project{
		Name:        name,
		Cwd:         paired.Cwd,
		Adapter:     paired.Adapter,
		Permissions: paired.Permissions,
	})

	slices.SortFunc(projects, func(a, b state.Project) int { return cmp.Compare(a.Name, b.Name) })
	return projects
}

// Find looks a project up by its name, in any case.
func Find(tx *state.Tx, name string) (state.Project, bool) {
	for _, p := range All(tx) {
		if p.Name == strings.ToLower(name) {
			return p, true
		}
	}
	return state.Project{}, false
}

// Of names a session's project for a chat. It is "" in any chat but the owner's, and for a session
// that was given no folder.
func Of(tx *state.Tx, s state.Session, chat provider.Address) string {
	if s.Cwd == "" || !access.InOwnersChat(tx, s, chat) {
		return ""
	}
	for _, p := range All(tx) {
		if p.Cwd == s.Cwd {
			return p.Name
		}
	}

	// A scratch folder is named after its session, and a task's worktree after the task.
	if filepath.Base(s.Cwd) == s.ID || s.Task != nil {
		return ""
	}
	return NameFor(s.Cwd)
}

// Subject is how a sentence in Markdown begins when it is about a session: "**shop**: claude-code".
func Subject(tx *state.Tx, s state.Session, chat provider.Address) string {
	return Prefix(tx, s, chat) + markup.Literal(cmp.Or(s.Label, s.Adapter, "Your agent"))
}

// Prefix goes before the bridge's own sentences about a session: "**shop**: ", or nothing.
func Prefix(tx *state.Tx, s state.Session, chat provider.Address) string {
	name := Of(tx, s, chat)
	if name == "" {
		return ""
	}
	return Bold(name) + ": "
}

// Heading is the line above a session's answers. Until a project is added there is none to tell apart.
func Heading(tx *state.Tx, s state.Session, chat provider.Address) string {
	_, added := state.Projects.First(tx, "")
	if !added {
		return ""
	}

	name := Of(tx, s, chat)
	if name == "" {
		return ""
	}
	return Bold(name) + "\n\n"
}

// Bold writes a project's name in Markdown.
func Bold(name string) string { return "**" + markup.Literal(name) + "**" }
