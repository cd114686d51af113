package watcher

import (
	"context"
	"slices"
	"time"

	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/route"
	"agentgram/internal/bridge/state"
)

// Chat is the Source for chat apps. It routes what their providers fetch.
type Chat struct {
	Store     *state.Store
	Providers provider.Set
	Router    route.Router
}

// Listen has the watcher's provider fetch messages.
func (c Chat) Listen(ctx context.Context, watcher state.Watcher, healthy func()) error {
	var menu []provider.MenuItem
	if watcher.AutoReply || watcher.Pairing != nil {
		menu = command.Menu()
	}

	return c.Providers[watcher.Provider].Listen(ctx, provider.Feed{
		Menu:     menu,
		Alias:    watcher.Alias,
		Source:   watcher.Source,
		Interval: time.Duration(watcher.IntervalMs) * time.Millisecond,
		Clock:    c.Store.Clock(),
		Cursor:   func() (string, time.Duration) { return c.cursor(watcher) },
		Deliver: func(messages []provider.Message, position string) error {
			if err := c.store(watcher, messages, position); err != nil {
				return err
			}
			healthy()
			return nil
		},
	})
}

func (c Chat) cursor(watcher state.Watcher) (position string, age time.Duration) {
	cursor, _ := state.Cursors.Load(c.Store, watcher.CursorKey())
	if cursor.MovedTs == 0 {
		return cursor.Position, 0
	}
	return cursor.Position, c.Store.Clock().Since(time.UnixMilli(cursor.MovedTs))
}

// store routes messages and moves the cursor in one change, so that a crash neither loses nor repeats any.
func (c Chat) store(watcher state.Watcher, messages []provider.Message, position string) error {
	in := route.Inlet{Name: "watcher/" + watcher.Provider + "/" + watcher.Alias, WatcherID: watcher.ID}
	return c.Store.Update(func(tx *state.Tx) error {
		verdicts, err := c.Router.Route(tx, in, messages)
		if err != nil {
			return err
		}

		fired := slices.ContainsFunc(verdicts, func(v route.Verdict) bool { return v.SessionID != "" })
		tx.MoveCursor(watcher, position, fired)
		return nil
	})
}
