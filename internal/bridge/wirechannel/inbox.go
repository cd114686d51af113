package wirechannel

import (
	"context"

	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// inbox reads the account's notices, page by page.
type inbox struct {
	link    link
	claims  claims
	notices notices
}

// run's first call returns at once, so that the watcher shows as healthy without a wait.
func (i inbox) run(ctx context.Context, healthy func()) error {
	for wait := 0; ; wait = waitSeconds {
		if err := i.readPage(ctx, wait); err != nil {
			return err
		}
		healthy()
	}
}

// readPage stores a page of notices with the cursor after it, so that none is lost or repeated.
func (i inbox) readPage(ctx context.Context, wait int) error {
	store := i.link.store
	watcher := i.link.watcher

	cursor, _ := state.Cursors.Load(store, watcher.CursorKey())
	args := protocol.InboxArgs{Reader: "bridge-" + watcher.ID, Cursor: cursor.Position, WaitSeconds: wait}
	page, err := protocol.InboxTool.Call(ctx, i.link, args)
	if protocol.Refused(err, wire.Invalid) && cursor.Position != "" {
		// The wire was restored, or the membership is another one now.
		err = state.Cursors.Save(store, watcher.CursorKey(), state.Cursor{})
	}
	if err != nil {
		return err
	}

	// An answer can come before its post is recorded, or after a crash has kept it from being.
	if err := settleDrafts(ctx, i.link); err != nil {
		return err
	}

	credentials, err := i.link.membership.Credentials()
	if err != nil {
		return err
	}
	return store.Update(func(tx *state.Tx) error {
		for _, notice := range page.Notices {
			if err := i.claims.noteAward(tx, notice); err != nil {
				return err
			}
			if err := i.notices.route(tx, notice, credentials.Handle); err != nil {
				return err
			}
		}
		tx.MoveCursor(watcher, page.Cursor, len(page.Notices) > 0)
		return nil
	})
}
