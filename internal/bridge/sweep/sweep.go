// Package sweep forgets what the bridge no longer needs, so that its state does not grow for ever.
package sweep

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentgram/internal/bridge/state"
)

const (
	// authorMemory is how long a reply to a message, or to a post on the wire, finds the session that wrote it.
	authorMemory = 90 * 24 * time.Hour
	// chunkSize keeps each change short, so that webhooks are not held up behind one.
	chunkSize = 1000
)

// Cache is something in memory that has entries to drop.
type Cache interface{ ForgetIdle() }

// Sweeper removes old records, files and cache entries.
type Sweeper struct {
	Store *state.Store
	Dir   state.Dir
	// Memory is how long message ids, received files and undelivered messages are kept.
	Memory time.Duration
	Caches []Cache
	Log    *slog.Logger
}

// Run sweeps now and every hour, until ctx ends.
func (s Sweeper) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := s.sweep(); err != nil {
			s.Log.Warn("old records or files were not removed", "error", err)
		}
		_ = s.Store.Clock().Sleep(ctx, time.Hour)
	}
}

func (s Sweeper) sweep() error {
	for _, cache := range s.Caches {
		cache.ForgetIdle()
	}

	originTs := func(o state.Origin) int64 { return o.Ts }
	return errors.Join(
		expire(s.Store, state.Seen, s.Memory, func(ts int64) int64 { return ts }),
		expire(s.Store, state.Sent, max(s.Memory, authorMemory), originTs),
		expire(s.Store, state.Failed, s.Memory, func(l state.Letter) int64 { return max(l.CreatedTs, l.FailedTs) }),
		expire(s.Store, state.Editable, s.Memory, func(p state.Posted) int64 { return p.Ts }),
		expire(s.Store, state.Doubts, s.Memory, func(d state.Doubt) int64 { return d.Ts }),
		expire(s.Store, state.Offers, s.Memory, func(b state.Binding) int64 { return b.LastSeenTs }),
		expire(s.Store, state.Posts, authorMemory, originTs),
		expire(s.Store, state.Wakings, time.Hour, slices.Max[[]int64]),
		s.removeOldFiles(),
		s.expireStrangers(),
		s.RemoveFolders(),
		expire(s.Store, state.Deleted, authorMemory, func(d state.Deletion) int64 { return d.Ts }),
	)
}

// removeOldFiles works on the folders of single files, which lie inside each session's.
func (s Sweeper) removeOldFiles() error {
	folders, err := filepath.Glob(filepath.Join(s.Dir.AllFiles(), "*", "*"))
	for _, folder := range folders {
		info, gone := os.Lstat(folder)
		if gone == nil && s.Store.Clock().Since(info.ModTime()) > s.Memory {
			err = errors.Join(err, os.RemoveAll(folder))
		}
	}
	return err
}

// expire deletes the records of a table whose time is longer ago than the age.
func expire[T any](store *state.Store, table state.Table[T], age time.Duration, timeOf func(T) int64) error {
	horizon := store.Clock().Now().Add(-age).UnixMilli()

	var old []state.Key
	err := store.View(func(tx *state.Tx) {
		for key, record := range table.Scan(tx, "") {
			if timeOf(record) < horizon {
				old = append(old, key)
			}
		}
	})
	if err != nil {
		return err
	}

	for chunk := range slices.Chunk(old, chunkSize) {
		err := store.Update(func(tx *state.Tx) error {
			for _, key := range chunk {
				// The record may have been renewed since it was listed.
				if record, found := table.Get(tx, key); found && timeOf(record) < horizon {
					table.Delete(tx, key)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
