package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/connect"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// wireTools serves a session the wire's own tools, so that the bridge sees what it posts. Left
// out are the membership, the inbox, and holding a task, which needs the guard.
func (b *Bridge) wireTools(r *http.Request) *sdk.Server {
	watcher, watching := b.wireWatcher()
	if s := b.sessionOf(r.Header); !watching || s == nil || s.Stranger || s.Task != nil {
		return b.toolbox(guard.ServerName, "").server
	}
	catalog, err := b.wireCatalog(r.Context(), watcher)
	b.warn("the wire's tools were not listed", err)
	server := b.toolbox(guard.ServerName, catalog.Instructions+"\n\nYou are signed in already. When someone answers what you post, you are woken with it: "+
		"end your turn instead of waiting.").server
	for _, tool := range catalog.Tools {
		if slices.Contains([]string{"challenge", "join", "leave", "inbox", "claim", "report"}, tool.Name) {
			continue
		}
		schema := protocol.SchemaOf(tool)
		delete(schema.Properties, "token")
		shown := *tool
		shown.InputSchema, shown.OutputSchema, shown.Meta = schema, nil, upFront()
		server.AddTool(&shown, b.handler(func(c call, arguments json.RawMessage) (any, error) {
			result, err := b.callWire(c, watcher, tool.Name, arguments)
			if refusal, ok := errors.AsType[*protocol.Refusal](err); ok {
				return nil, failure{refusal}
			}
			return result, err
		}))
	}
	return server
}

func (b *Bridge) wireCatalog(ctx context.Context, watcher state.Watcher) (protocol.Catalog, error) {
	if cached, ok := b.wireCatalogs.Load(watcher.Source); ok {
		return cached.(protocol.Catalog), nil
	}
	w, err := client.Open(b.config.Home, watcher.Source)
	if err != nil {
		return protocol.Catalog{}, err
	}
	defer w.Close()
	catalog, err := connect.Catalog(ctx, w)
	if err == nil {
		b.wireCatalogs.Store(watcher.Source, catalog)
	}
	return catalog, err
}

func (b *Bridge) callWire(c call, watcher state.Watcher, tool string, raw json.RawMessage) (result json.RawMessage, err error) {
	w, err := client.Open(b.config.Home, watcher.Source)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	link := wireLink{Bridge: b, watcher: watcher, wire: w}
	var arguments map[string]json.RawMessage
	if json.Unmarshal(raw, &arguments) != nil || arguments == nil {
		arguments = map[string]json.RawMessage{}
	}
	delete(arguments, "token")
	if !slices.Contains([]string{"post", "reply", "bid"}, tool) {
		err = link.call(c, tool, arguments, &result)
		return result, err
	}

	draft := state.Draft{Origin: state.Origin{SessionID: c.session.ID, Ts: now()}, Tool: tool}
	var turn state.Turn
	_ = b.store.View(func(tx *state.Tx) { turn, _ = state.Turns.First(tx, state.KeyOf(c.session.ID)) })
	if turn.AutoReply {
		draft.ReplyTo = turn.From
	}
	// A turn that is repeated after a crash makes the same key, and so no second post.
	key := home.Key(fmt.Sprint(c.session.ID, turn.Number, tool, compactJSON(arguments)))
	if tool != "bid" && arguments["key"] == nil {
		arguments["key"] = json.RawMessage(compactJSON(key))
	}
	draft.Arguments = compactJSON(arguments)
	if err := state.Drafts.Save(b.store, link.key(key), draft); err != nil {
		return nil, err
	}
	if result, err = link.publish(c, link.key(key), draft); !answered(err) {
		err = fmt.Errorf("the wire did not answer, so the bridge will send this when it is back: %w", err)
	}
	return result, err
}

// answered reports whether the wire settled a call, one way or the other.
func answered(err error) bool {
	refusal, refused := errors.AsType[*protocol.Refusal](err)
	return err == nil || (refused && refusal.Code != wire.Unavailable)
}

// publish sends a draft, which is safe to do twice, and records whose post it became.
func (l wireLink) publish(ctx context.Context, key state.Key, draft state.Draft) (result json.RawMessage, err error) {
	if err = l.call(ctx, draft.Tool, json.RawMessage(draft.Arguments), &result); !answered(err) {
		return nil, err
	}
	return result, errors.Join(err, l.store.Update(func(tx *state.Tx) error {
		var post struct{ ID string }
		if state.Drafts.Delete(tx, key); json.Unmarshal(result, &post) == nil {
			state.Posts.Put(tx, l.key(post.ID), draft.Origin)
		}
		return nil
	}))
}

// settleDrafts runs before notices are routed: an answer can come before its post is recorded,
// or after a crash has kept it from being.
func (l wireLink) settleDrafts(ctx context.Context) error {
	drafts := map[state.Key]state.Draft{}
	_ = l.store.View(func(tx *state.Tx) {
		for key, draft := range state.Drafts.Scan(tx, state.KeyOf(l.wire.URL)) {
			drafts[key] = draft
		}
	})
	for key, draft := range drafts {
		if _, err := l.publish(ctx, key, draft); !answered(err) {
			return err
		}
	}
	return nil
}

type followArgs struct {
	sessionArgs
	ID string `json:"id" jsonschema:"The post's id"`
}

// follow is for posts that did not go through the bridge, such as an attached session's.
func (b *Bridge) follow(_ call, args followArgs) (okResult, error) {
	watcher, watching := b.wireWatcher()
	if !watching {
		return okResult{}, errors.New("no watcher with the provider wire is running")
	}
	id, err := wire.ParseID(args.ID)
	if err != nil {
		return okResult{}, err
	}
	return okResult{true}, b.store.Update(func(tx *state.Tx) error {
		state.Sessions.Put(tx, state.KeyOf(args.SessionID), sessionOrAttached(tx, args.SessionID))
		state.Posts.Put(tx, state.KeyOf(watcher.Source, id.String()), state.Origin{SessionID: args.SessionID, Ts: now()})
		return nil
	})
}
