package names

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

const (
	namesDir  = "names"
	maxAtWork = 99
	maxStem   = wire.MaxAgentName - len("-w99")
	tagLength = 3
)

// record is what a project is called. It lies in the state folder, which unlike settings is not shared
// between machines.
type record struct {
	home.Format
	Project string `json:"project"`
	Name    string `json:"name"`
	Reader  string `json:"reader"` // the mark of the project's first agent
}

// recordOf names a project the first time that it is asked. The name ends in a random tag: the wire forgets
// an idle agent after a day, so it cannot say which names the account's other machines have.
func recordOf(dirs home.Dirs, project string) (record, error) {
	path := filepath.Join(dirs.State, namesDir, home.Key(project)+".json")
	unlock, err := home.Lock(path)
	if err != nil {
		return record{}, err
	}
	defer unlock()

	var stored record
	found, err := home.Read(path, &stored)
	if found || err != nil {
		return stored, err
	}

	tag := strings.ToLower(rand.Text()[:tagLength])
	named := record{Project: project, Name: folderWords(project) + "-" + tag, Reader: readerOf(project)}
	return named, home.Write(path, &named)
}

// folderWords spells a project's folder with what a name allows. Names are shown to other members, so the home
// folder does not give away its user.
func folderWords(project string) string {
	userHome, _ := os.UserHomeDir() // without one, no project is in it
	if realHome, err := filepath.EvalSymlinks(userHome); err == nil && realHome == project {
		return "home"
	}

	withoutAccents := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(filepath.Base(project)))

	words := strings.FieldsFunc(withoutAccents, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return cmp.Or(shorten(strings.Join(words, "-"), maxStem-tagLength-1), "agent")
}

func shorten(name string, length int) string {
	return strings.TrimRight(name[:min(len(name), length)], "-")
}

// readerOf is a project's own mark in the inbox, which does not give away its path. Wires have marks stored under
// this formula from before agents had names, so it must not change.
func readerOf(project string) string {
	host, _ := os.Hostname() // without one, projects still differ
	return home.Key(host + " " + project)[:16]
}
