// Package personal finds, starts and stops the personal wire: the private one that `run` uses when no other is named.
//
// Commands reach it through a socket in its own folder, which no other user can enter or replace. Its port is only
// for a browser. So a token cannot go to some other program that has taken the port.
package personal

import (
	"context"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

// Name stands in place of an address wherever a wire is named.
const Name = "personal"

// Wire is the folder that holds all of a personal wire, and the user's membership of it.
type Wire struct{ Dir string }

// At returns this user's personal wire, which need not exist yet.
func At(dirs home.Dirs) Wire { return Wire{Dir: filepath.Join(dirs.State, Name)} }

// File is the path of one of the wire's files.
func (w Wire) File(name string) string { return filepath.Join(w.Dir, name) }

// DataDir is where its Postgres keeps its data.
func (w Wire) DataDir() string { return w.File("data") }

// LogFile has what it logged since it was last started in the background.
func (w Wire) LogFile() string { return w.File("wire.log") }

// Pages says how a browser reads the wire.
type Pages struct {
	home.Format
	Port int `json:"port"`
}

const pagesFile = "pages.json"

// Pages is zero before the first start.
func (w Wire) Pages() (Pages, error) {
	var pages Pages
	_, err := home.Read(w.File(pagesFile), &pages)
	return pages, err
}

// KeepPages is for the process that serves the wire.
func (w Wire) KeepPages(pages Pages) error { return home.Write(w.File(pagesFile), &pages) }

// Address is the host and port of the pages.
func (p Pages) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(p.Port)) }

// URL is the front page's, without a final slash.
func (p Pages) URL() string { return "http://" + p.Address() }

const (
	socketFile   = "socket"
	maxSocketLen = 103 // macOS; Linux allows 107
)

// dial does not start the wire.
func (w Wire) dial(ctx context.Context) (net.Conn, error) {
	path, done, err := w.shortSocketPath()
	if err != nil {
		return nil, err
	}
	defer done()

	return new(net.Dialer).DialContext(ctx, "unix", path)
}

func (w Wire) answers(ctx context.Context) bool {
	connection, err := w.dial(ctx)
	if err != nil {
		return false
	}
	_ = connection.Close()
	return true
}

// shortSocketPath goes through a link if the folder's own path is too long for a socket. It is good until done.
func (w Wire) shortSocketPath() (path string, done func(), err error) {
	path = w.File(socketFile)
	if len(path) <= maxSocketLen {
		return path, func() {}, nil
	}

	private, err := os.MkdirTemp("/tmp", "agentgram-socket-")
	if err != nil {
		return "", nil, err
	}
	done = func() { _ = os.RemoveAll(private) }

	link := filepath.Join(private, Name)
	if err := os.Symlink(w.Dir, link); err != nil {
		done()
		return "", nil, err
	}
	return filepath.Join(link, socketFile), done, nil
}

// Handle is the name that a new wire gives its owner: the user's own, if a wire takes it.
func Handle() string {
	const fallback = "owner"

	current, err := user.Current()
	if err != nil {
		return fallback
	}
	invite := wire.Invite{Name: strings.NewReplacer(".", "-", "_", "-").Replace(current.Username)}
	if err := invite.Clean(wire.Policy{}); err != nil {
		return fallback
	}
	return invite.Name
}
