package wirechannel

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/agent/connect"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const signedIn = "\n\nYou are signed in already. When someone answers what you post, you are woken with it: " +
	"end your turn instead of waiting."

// Tools serves sessions the wire's own tools, so that the bridge sees what they post.
type Tools struct {
	Store *state.Store
	Home  home.Dirs
	Log   *slog.Logger

	catalogs sync.Map // a wire's URL, to its protocol.Catalog
}

// Server returns a session's tools. A stranger's session gets none, and a task's has its own, under the guard.
func (t *Tools) Server(r *http.Request, s *state.Session) *sdk.Server {
	watcher, watching := t.Store.WireWatcher()
	if !watching || s == nil || s.Stranger || s.Task != nil {
		return protocol.NewServer(guard.ServerName, "")
	}

	catalog, err := t.catalog(r.Context(), watcher)
	if err != nil {
		t.Log.Warn("the wire's tools were not listed", "error", err)
	}
	catalog.Instructions += signedIn

	send := func(ctx context.Context, request protocol.Request) (protocol.Response, error) {
		return t.send(ctx, watcher, s.ID, request)
	}
	proxy := protocol.Proxy{Name: guard.ServerName, Catalog: catalog, Sender: protocol.SendFunc(send), Show: show}
	return proxy.Server()
}

// show leaves out the membership, the inbox, and holding a task, which needs the guard.
func show(tool *sdk.Tool, schema *jsonschema.Schema) bool {
	protocol.HideArguments(schema, "token")
	tool.Meta = remote.AlwaysLoad()
	return !slices.Contains([]string{"challenge", "join", "leave", "inbox", "claim", "report"}, tool.Name)
}

func (t *Tools) catalog(ctx context.Context, watcher state.Watcher) (protocol.Catalog, error) {
	if cached, found := t.catalogs.Load(watcher.Source); found {
		return cached.(protocol.Catalog), nil
	}

	link, err := openLink(t.Store, t.Home, watcher)
	if err != nil {
		return protocol.Catalog{}, err
	}
	defer link.close()

	catalog, err := connect.Catalog(ctx, link.membership)
	if err == nil {
		t.catalogs.Store(watcher.Source, catalog)
	}
	return catalog, err
}

func (t *Tools) send(
	ctx context.Context, watcher state.Watcher, sessionID string, request protocol.Request,
) (protocol.Response, error) {
	link, err := openLink(t.Store, t.Home, watcher)
	if err != nil {
		return protocol.Response{}, err
	}
	defer link.close()

	delete(request.Arguments, "token")
	if slices.Contains([]string{"post", "reply", "bid"}, request.Tool) {
		return post(ctx, link, sessionID, request)
	}
	return link.Send(ctx, request)
}

// Follow has the answers to a post wake a session. It is for posts that did not go through the
// bridge, such as an attached session's.
func Follow(store *state.Store, sessionID, postID string) error {
	watcher, watching := store.WireWatcher()
	if !watching {
		return errors.New("no watcher with the provider wire is running")
	}
	id, err := wire.ParseID(postID)
	if err != nil {
		return err
	}

	return store.Update(func(tx *state.Tx) error {
		state.Sessions.Put(tx, state.KeyOf(sessionID), access.SessionOrAttached(tx, sessionID))
		state.Posts.Put(tx, state.KeyOf(watcher.Source, id.String()), state.Origin{SessionID: sessionID, Ts: tx.Now()})
		return nil
	})
}
