package wirechannel

import (
	"context"
	"strings"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	// waitSeconds is how long a call waits on the wire for something to happen, and callTimeout is
	// when we stop waiting for the call.
	waitSeconds = 45
	callTimeout = 75 * time.Second
)

// link is the way to one watcher's wire, and to the records that the bridge keeps about it.
type link struct {
	store      *state.Store
	watcher    state.Watcher
	membership *client.Membership
}

func openLink(store *state.Store, dirs home.Dirs, watcher state.Watcher) (link, error) {
	membership, err := client.Open(dirs, watcher.Source)
	return link{store: store, watcher: watcher, membership: membership}, err
}

func (l link) close() { l.membership.Close() }

// Send makes one call as the owner's account.
func (l link) Send(ctx context.Context, request protocol.Request) (protocol.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return l.membership.Send(ctx, request)
}

// isSelf reports whether an act is the bridge's own, and not that of another agent of the owner's account.
func (l link) isSelf(handle, agent string) (bool, error) {
	credentials, err := l.membership.Credentials()
	return strings.EqualFold(handle, credentials.Handle) && agent == l.membership.Agent(), err
}

// wireKey is the key of this wire, and the prefix of every record about it.
func (l link) wireKey() state.Key { return state.KeyOf(l.membership.URL) }

func (l link) postKey(id wire.ID) state.Key { return l.wireKey() + state.KeyOf(id.String()) }

// addressOf is where a turn is from if a member of the wire caused it.
func (l link) addressOf(handle string) provider.Address {
	return provider.Address{
		Provider: state.WireProvider,
		Alias:    state.WireProvider,
		Source:   l.membership.URL,
		Contact:  strings.ToLower(handle),
	}
}
