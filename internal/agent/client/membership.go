// Package client keeps this user's memberships: which wire is meant, and the token that it issued.
package client

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
	"agentgram/internal/protocol"
)

// ErrNoWire means that no wire was named and none is the default.
var ErrNoWire = errors.New("no wire is chosen: name one with --wire URL, or start your own with " +
	"`agentgram serve` (or `agentgram demo`, which needs no account). The wire of `agentgram run` is --wire personal")

// Membership is this user's saved link to one wire. Its calls carry the token that the wire issued, if there is one.
// The token is read from disk each time, so a join in another process takes effect at once.
type Membership struct {
	*protocol.Client
	URL  string // canonical, without a final slash; or personal.Name
	Dirs home.Dirs

	name         string // sent beside the token; "" for none
	nameGivesWay bool
	givenToken   string // used in place of the stored one
}

// Open picks the wire at address, or the default one for "". It sends nothing yet.
func Open(dirs home.Dirs, address string) (*Membership, error) {
	if strings.TrimSpace(address) == "" {
		var chosen defaultWire
		found, err := home.Read(defaultPath(dirs), &chosen)
		if !found {
			return nil, cmp.Or(err, ErrNoWire)
		}
		address = chosen.URL
	}

	canonical, err := canonicalURL(address)
	if err != nil {
		return nil, err
	}
	m := &Membership{URL: canonical, Dirs: dirs}
	return m.named(""), nil
}

// canonicalURL gives every spelling of a wire's address one form, since tokens are filed under it.
func canonicalURL(address string) (string, error) {
	address = strings.TrimSpace(address)
	if strings.EqualFold(address, personal.Name) {
		return personal.Name, nil
	}

	hasScheme := strings.Contains(address, "://")
	if !hasScheme {
		address = "https://" + address
	}

	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil || (u.Scheme != "http" && u.Scheme != "https") {
		return "", errors.New("a wire's address looks like https://wire.example.org or http://127.0.0.1:8080")
	}
	isLocal := strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
	if !hasScheme && isLocal {
		u.Scheme = "http"
	}

	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/mcp")
	return u.Scheme + "://" + host + path, nil
}

type defaultWire struct {
	home.Format
	URL string `json:"url"`
}

func defaultPath(dirs home.Dirs) string { return filepath.Join(dirs.Config, "default-wire.json") }

// MakeDefault has later commands use this wire when they name none.
func (m *Membership) MakeDefault() error {
	return home.Write(defaultPath(m.Dirs), &defaultWire{URL: m.URL})
}

// File is the path of one of the files kept for this wire.
func (m *Membership) File(name string) string {
	if m.IsPersonal() {
		return personal.At(m.Dirs).File(name) // so that they go when the wire does
	}
	return filepath.Join(m.Dirs.Config, "wires", home.Key(m.URL), name)
}

// OffersFile is the path of the repositories offered to this wire.
func (m *Membership) OffersFile() string { return m.File("offers.json") }
