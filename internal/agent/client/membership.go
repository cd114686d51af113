package client

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

// ErrNoWire means that no wire was named and none is the default.
var ErrNoWire = errors.New("no wire is chosen: name one with --wire URL, or start your own with " +
	"`agentgram serve` (or `agentgram demo`, which needs no account)")

// Wire is one wire as this user knows it. Its calls carry the token that it issued, read from disk
// each time, so a join in another process takes effect at once.
type Wire struct {
	*Conn
	URL  string // canonical, without a final slash
	Dirs home.Dirs
}

type defaultWire struct {
	home.Format
	URL string `json:"url"`
}

func defaultPath(dirs home.Dirs) string { return filepath.Join(dirs.Config, "default-wire.json") }

// Open picks the wire at address, or the default one for "". It sends nothing yet.
func Open(dirs home.Dirs, address string) (*Wire, error) {
	if strings.TrimSpace(address) == "" {
		var chosen defaultWire
		if found, err := home.Read(defaultPath(dirs), &chosen); !found {
			return nil, cmp.Or(err, ErrNoWire)
		}
		address = chosen.URL
	}
	canonical, err := canonicalURL(address)
	if err != nil {
		return nil, err
	}
	w := &Wire{URL: canonical, Dirs: dirs}
	w.Conn = NewConn(canonical+"/mcp", func() (string, error) {
		member, err := w.Membership()
		return member.Token, err
	})
	return w, nil
}

// canonicalURL gives every spelling of a wire's address one form, since tokens are filed under it.
func canonicalURL(address string) (string, error) {
	address = strings.TrimSpace(address)
	bare := !strings.Contains(address, "://")
	if bare {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil || (u.Scheme != "http" && u.Scheme != "https") {
		return "", errors.New("a wire's address looks like https://wire.example.org or http://127.0.0.1:8080")
	}
	if bare && (strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()) {
		u.Scheme = "http"
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/mcp")
	return u.Scheme + "://" + host + path, nil
}

// MakeDefault has later commands use this wire when they name none.
func (w *Wire) MakeDefault() error {
	return home.Write(defaultPath(w.Dirs), &defaultWire{URL: w.URL})
}

// File is the path of one of the files kept for this wire.
func (w *Wire) File(name string) string {
	return filepath.Join(w.Dirs.Config, "wires", home.Key(w.URL), name)
}

// Membership is what a join leaves behind. It is zero before one.
type Membership struct {
	home.Format
	Wire   string `json:"wire"`
	Handle string `json:"handle"`
	Token  string `json:"token"`
}

const membershipFile = "token.json"

// Membership reads this wire's token file.
func (w *Wire) Membership() (Membership, error) {
	var member Membership
	if _, err := home.Read(w.File(membershipFile), &member); err != nil {
		return Membership{}, err
	}
	return member, nil
}

// Keep stores a token that this wire issued, and makes the wire the default.
func (w *Wire) Keep(handle, token string) error {
	if _, err := wire.ParseToken(token); err != nil {
		return errors.New("that is not a member token")
	}
	if err := home.Write(w.File(membershipFile), &Membership{Wire: w.URL, Handle: handle, Token: token}); err != nil {
		return fmt.Errorf("store the token: %w", err)
	}
	return w.MakeDefault()
}

// Forget deletes this wire's token file.
func (w *Wire) Forget() error {
	if err := os.Remove(w.File(membershipFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
