// Package bridge ties live agent sessions to chat apps and to the wire: an agent writes to a
// person, and the reply comes back into the same session, whatever has restarted since.
//
// This package only starts and stops the parts, and wiring.go shows which of them uses which.
package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"agentgram/internal/bridge/alarm"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/importer"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// shutdownGrace is how long open requests get to finish.
const shutdownGrace = time.Second

// Bridge is a running daemon. It holds only what has to be stopped.
type Bridge struct {
	runtime   remote.Runtime
	withdraw  func()
	server    *http.Server
	sessions  *session.Manager
	group     *background.Group
	providers provider.Set
	store     *state.Store
	// fatal gets the error with which the bridge cannot go on.
	fatal chan error
}

// Start opens the state, takes up whatever was in progress, and serves until Close.
func Start(config Config) (*Bridge, error) {
	store, err := state.Dir(config.StateDir).Open(config.Clock)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w; choose another address with --listen", err), store.Close())
	}

	token := cmp.Or(config.Token, store.Token())
	runtime := remote.NewRuntime(listener.Addr().(*net.TCPAddr), token, config.Clock.Now())
	p := newParts(config, store, runtime)
	b := &Bridge{
		runtime:   runtime,
		withdraw:  func() {},
		server:    p.httpServer(),
		sessions:  p.sessions,
		group:     p.group,
		providers: p.providers,
		store:     store,
		fatal:     make(chan error, 1),
	}

	err = store.Update(func(tx *state.Tx) error {
		p.outbox.Resume(tx)
		p.notices.Resume(tx)
		p.queue.Resume(tx)
		p.decider.Resume(tx)
		p.pastes().Resume(tx)
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, listener.Close(), b.Close())
	}

	p.group.Go(alarm.Alarm{Store: store, Providers: p.providers, Log: p.log, Fatal: b.fatal}.Run)
	p.watchers.Resume()
	p.group.Go(p.sweeper().Run)
	p.group.Go(p.desks.Run)
	p.group.Go(func(context.Context) { _ = b.server.Serve(listener) })

	withdraw, err := runtime.Publish(config.RuntimeFile)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.withdraw = withdraw
	return b, nil
}

// Runtime says where the bridge listens, and holds its token.
func (b *Bridge) Runtime() remote.Runtime { return b.runtime }

// Wait closes the bridge when ctx ends, or when its state file is found damaged, and then says so.
func (b *Bridge) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return b.Close()
	case err := <-b.fatal:
		return errors.Join(fmt.Errorf("the bridge has stopped, because of its state file: %w", err), b.Close())
	}
}

// Close stops everything. Turns and messages that are cut short are taken up at the next start.
func (b *Bridge) Close() error {
	b.withdraw()
	b.sessions.Close()
	b.group.Stop()

	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if err := b.server.Shutdown(grace); err != nil {
		_ = b.server.Close()
	}

	b.group.Wait()
	b.providers.Close()
	return b.store.Close()
}

// TakeOver copies agentproto's settings into the state of a bridge that is not running.
func TakeOver(config Config, agentprotoDir string) (importer.Report, error) {
	store, err := state.Dir(config.StateDir).Open(config.Clock)
	if err != nil {
		return importer.Report{}, err
	}

	report, err := importer.TakeOver(store, newProviders(config, store), agentprotoDir)
	return report, errors.Join(err, store.Close())
}
