// Package bridge ties live agent sessions to chat apps and to the wire: an agent writes to a
// person, and the reply comes back into the same session, whatever has restarted since.
package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/clock"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// Bridge is a running daemon.
type Bridge struct {
	config    Config
	store     *state.Store
	providers map[string]provider.Provider
	telegram  *telegram.Provider
	sessions  *session.Manager
	runtime   remote.Runtime
	server    *http.Server

	watchers  watchers
	outbox    outbox
	lanes     sync.Map // state.Key of a chat to *lane
	approvals approvals
	listeners listeners
	// wireCatalogs are the tool lists of wires, by URL.
	wireCatalogs sync.Map

	ctx     context.Context
	stop    context.CancelFunc
	closing sync.RWMutex
	running sync.WaitGroup
}

// OpenState opens the state file in dir, making both if need be.
func OpenState(dir string, clock clock.Clock) (*state.Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return state.Open(statePath(dir), clock)
}

func statePath(dir string) string { return filepath.Join(dir, "bridge.db") }

// Start opens the state, takes up whatever was in progress, and serves until Close.
func Start(config Config) (*Bridge, error) {
	store, err := OpenState(config.StateDir, config.Clock)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w; choose another address with --listen", err), store.Close())
	}
	b := &Bridge{config: config, store: store, providers: providers(config, store)}
	b.ctx, b.stop = context.WithCancel(context.Background())
	b.runtime = remote.NewRuntime(listener.Addr().(*net.TCPAddr), cmp.Or(config.Token, store.Token()))
	b.telegram = b.providers[telegram.Name].(*telegram.Provider)
	b.sessions = session.NewManager(store, host{b}, config.Limits.Limits, config.Log)
	b.server = &http.Server{
		Handler: b.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	err = b.resume()
	b.background(func() { _ = b.server.Serve(listener) })
	b.background(b.sweepHourly)
	if err == nil {
		err = b.runtime.Write(config.RuntimeFile)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Bridge) resume() error {
	err := b.store.Update(func(tx *state.Tx) error {
		for key, letter := range state.Outbox.Scan(tx, "") {
			// Whoever asked is gone. The turn repeats, and asks again.
			if len(letter.Message.Buttons) > 0 {
				state.Outbox.Delete(tx, key)
			} else {
				tx.After(func() { b.wakeOutbox(letter.To) })
			}
		}
		for _, s := range state.Sessions.Scan(tx, "") {
			if tx.Queued(s.ID) > 0 {
				b.wake(tx, s)
			}
		}
		return nil
	})
	for _, watcher := range state.Watchers.List(b.store, "") {
		b.syncWatcher(watcher.ID)
	}
	return err
}

// Runtime says where the bridge listens, and holds its token.
func (b *Bridge) Runtime() remote.Runtime { return b.runtime }

// Close stops everything. Turns and messages that are cut short are taken up at the next start.
func (b *Bridge) Close() error {
	b.sessions.Close()
	b.closing.Lock()
	b.stop()
	b.closing.Unlock()
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if b.server.Shutdown(grace) != nil {
		_ = b.server.Close()
	}
	b.running.Wait()
	for _, p := range b.providers {
		p.Close()
	}
	_ = os.Remove(b.config.RuntimeFile)
	return b.store.Close()
}

// background runs work that Close waits for, unless Close has begun.
func (b *Bridge) background(work func()) bool {
	b.closing.RLock()
	defer b.closing.RUnlock()
	if b.ctx.Err() == nil {
		b.running.Go(work)
	}
	return b.ctx.Err() == nil
}

// warn logs an error, with any secret removed, unless it comes of shutting down.
func (b *Bridge) warn(message string, err error, attributes ...any) {
	if err != nil && b.ctx.Err() == nil {
		b.config.Log.Warn(message, append(attributes, "error", b.store.Redact(err.Error()))...)
	}
}

// provider returns the provider with this name, if it has the ability asked for.
func (b *Bridge) provider(name string, can func(provider.Traits) bool) (provider.Provider, error) {
	if p, ok := b.providers[strings.ToLower(name)]; ok && can(p.Traits()) {
		return p, nil
	}
	able := slices.DeleteFunc(slices.Sorted(maps.Keys(b.providers)), func(name string) bool { return !can(b.providers[name].Traits()) })
	return nil, &provider.Refusal{Message: provider.ErrUnsupported.Error(), Suggestion: "Use one of: " + strings.Join(able, ", ") + "."}
}

func sends(t provider.Traits) bool { return t.Sends }

func now() int64 { return time.Now().UnixMilli() }

// iso writes a stored time for a tool's result, and nothing for no time.
func iso(ts int64) string {
	if ts == 0 {
		return ""
	}
	return time.UnixMilli(ts).UTC().Format("2006-01-02T15:04:05.000Z")
}

func (b *Bridge) retries(longest time.Duration) backoff.Policy {
	return backoff.Policy{Clock: b.config.Clock, First: b.config.Limits.Retry, Longest: longest}
}
