// Package githubtest is a stand-in for GitHub's gist API, for tests and the demo. It has GitHub's
// shapes and refusals, but no passwords: a caller's token is simply its login.
package githubtest

import (
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	firstAccountID = 1001
	unlimited      = -1
)

// Server is the API, as an http.Handler. It is safe for concurrent use.
type Server struct {
	routes *http.ServeMux

	mu       sync.Mutex
	accounts map[string]*account // by login in lower case
	lastID   int64
	gists    map[string]*gist
	down     bool
	quota    int
	requests int
}

type account struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

type gist struct {
	id        string
	owner     *account
	public    bool
	forkOf    string
	files     map[string]string
	createdAt time.Time
}

// New returns a GitHub without accounts or gists, and with no limit on requests.
func New() *Server {
	s := &Server{
		accounts: map[string]*account{},
		lastID:   firstAccountID - 1,
		gists:    map[string]*gist{},
		quota:    unlimited,
	}
	s.routes = s.newRoutes()
	return s
}

// Option changes a gist that is being published.
type Option func(*gist)

// Secret makes the gist a secret one, which anyone who has its id can still read.
func Secret() Option { return func(g *gist) { g.public = false } }

// Fork makes the gist a fork of someone else's.
func Fork() Option { return func(g *gist) { g.forkOf = newGistID() } }

// Ownerless makes the gist one of the old anonymous ones.
func Ownerless() Option { return func(g *gist) { g.owner = nil } }

// File adds a file to the gist.
func File(name, content string) Option { return func(g *gist) { g.files[name] = content } }

// Publish makes a public gist with one file, and the account if it is new.
func (s *Server) Publish(login, content string, options ...Option) (gistID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.addGist(s.account(login), true, map[string]string{"agentgram.txt": content})
	for _, option := range options {
		option(g)
	}
	return g.id
}

// AccountID returns the numeric id of the account that has this login now, making it if it is new.
func (s *Server) AccountID(login string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.account(login).ID
}

// Rename changes an account's login. It keeps its id and its gists, and the old login is free.
func (s *Server) Rename(from, to string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.account(from)
	delete(s.accounts, strings.ToLower(from))
	a.Login = to
	s.accounts[strings.ToLower(to)] = a
}

// SetDown starts or ends an outage, in which every request gets 503.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// SetQuota allows this many more requests before the rate limit strikes. A negative number lifts it.
func (s *Server) SetQuota(remaining int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = remaining
}

// Requests counts the requests so far, refused ones included.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Gists counts the gists that exist.
func (s *Server) Gists() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.gists)
}

func (s *Server) account(login string) *account {
	key := strings.ToLower(login)
	if s.accounts[key] == nil {
		s.lastID++
		s.accounts[key] = &account{s.lastID, login, "User"}
	}
	return s.accounts[key]
}

func (s *Server) addGist(owner *account, public bool, files map[string]string) *gist {
	now := time.Now().UTC().Truncate(time.Second)
	g := &gist{id: newGistID(), owner: owner, public: public, files: files, createdAt: now}
	s.gists[g.id] = g
	return g
}

func newGistID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}
