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
	"syscall"
	"time"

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

var ErrNotRunning = errors.New("no bridge is running; start one with `agentgram bridge`")

// Runtime is the content of the runtime file.
type Runtime struct {
	Port      int    `json:"port"`
	Bind      string `json:"bind"`
	PID       int    `json:"pid"`
	StartedAt string `json:"startedAt"`
	Token     string `json:"token"`
}

// NewRuntime describes this process.
func NewRuntime(address *net.TCPAddr, token string) Runtime {
	return Runtime{address.Port, address.IP.String(), os.Getpid(), time.Now().UTC().Format(time.RFC3339), token}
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

func (r Runtime) Write(path string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, append(text, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)), renameio.IgnoreUmask())
}

// Read returns the runtime of a bridge that is alive. The file of one that was killed is
// ignored, so that the token is not sent to whatever has its port now.
func Read(path string) (Runtime, error) {
	var r Runtime
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, ErrNotRunning
	} else if err != nil {
		return r, err
	}
	if err := json.Unmarshal(home.TrimBOM(text), &r); err != nil {
		return r, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	if r.PID <= 0 || errors.Is(syscall.Kill(r.PID, 0), syscall.ESRCH) {
		return r, ErrNotRunning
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
