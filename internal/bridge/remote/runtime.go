// Package remote is what other processes use to reach a running bridge: its runtime file, the
// stdio server of `bridge connect`, and the hook that wakes an open Claude Code conversation.
package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
)

// The bridge sets these for the agents that it starts, so that their own calls to it carry
// their session's token and not the owner's.
const (
	URLVariable   = "AGENTGRAM_BRIDGE_URL"
	TokenVariable = "AGENTGRAM_BRIDGE_TOKEN"
)

// ErrNotRunning means that no bridge holds the runtime file.
var ErrNotRunning = errors.New("no bridge is running; start one with `agentgram bridge`")

// Runtime is the content of the runtime file.
type Runtime struct {
	Port      int    `json:"port"`
	Bind      string `json:"bind"`
	PID       int    `json:"pid"`
	StartedAt string `json:"startedAt"`
	Token     string `json:"token"`
}

// NewRuntime describes this process. Its id is only for people to read: a lock says whether it runs.
func NewRuntime(address *net.TCPAddr, token string, started time.Time) Runtime {
	return Runtime{
		Port:      address.Port,
		Bind:      address.IP.String(),
		PID:       os.Getpid(),
		StartedAt: started.UTC().Format(time.RFC3339),
		Token:     token,
	}
}

// URL is where the bridge is reached from this machine.
func (r Runtime) URL() string {
	host := r.Bind
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(r.Port))
}

// Conn prepares calls to the bridge's tools.
func (r Runtime) Conn() *protocol.Client { return dial(r.URL()+"/mcp", r.Token) }

// Publish writes the runtime file, and holds a lock on it until withdraw removes it or the process ends.
func (r Runtime) Publish(path string) (withdraw func(), err error) {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}

	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(append(text, '\n')); err != nil {
		return nil, err
	}

	// The file is locked before it gets its name, so a lock never vouches for an earlier bridge's port.
	lock := flock.New(file.Name())
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}

	return func() {
		_ = os.Remove(path)
		_ = lock.Close()
	}, nil
}

// Read returns the runtime of a bridge that is alive. The file of one that was killed is
// ignored, so that the token is not sent to whatever has its port now.
func Read(path string) (Runtime, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()

	abandoned, err := lock.TryRLock()
	if abandoned || errors.Is(err, fs.ErrNotExist) {
		return Runtime{}, ErrNotRunning
	}
	if err != nil {
		return Runtime{}, err
	}

	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Runtime{}, ErrNotRunning
	}
	if err != nil {
		return Runtime{}, err
	}

	var r Runtime
	if err := json.Unmarshal(home.TrimBOM(text), &r); err != nil {
		return Runtime{}, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return r, nil
}

// Find prepares calls to the bridge that started this process, or else to the one in the runtime file.
func Find(runtimeFile string) (*protocol.Client, error) {
	if InSession() {
		return dial(os.Getenv(URLVariable), os.Getenv(TokenVariable)), nil
	}
	r, err := Read(runtimeFile)
	if err != nil {
		return nil, err
	}
	return r.Conn(), nil
}

// InSession reports whether this process belongs to an agent that a bridge started.
func InSession() bool { return os.Getenv(URLVariable) != "" }

func dial(endpoint, token string) *protocol.Client {
	return protocol.NewClient(endpoint, func() (string, error) { return token, nil })
}

// ProjectSession is the attached session of an agent that cannot tell us its conversation.
func ProjectSession(dir string) string { return "project-" + home.Key(dir) }
