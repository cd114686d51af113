package bridge

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentgram/internal/bridge/state"
)

// sweepChunk keeps each change short, so that webhooks are not held up behind one.
const sweepChunk = 1000

func (b *Bridge) sweepHourly() {
	for b.sweep(); b.config.Clock.Sleep(b.ctx, min(time.Hour, b.config.Limits.Memory)) == nil; {
		b.sweep()
	}
}

// sweep forgets what is older than the bridge's memory.
func (b *Bridge) sweep() {
	horizon := time.Now().Add(-b.config.Limits.Memory)
	expire(b, state.Seen, horizon, func(ts int64) int64 { return ts })
	expire(b, state.Sent, horizon, func(o state.Origin) int64 { return o.Ts })
	expire(b, state.Failed, horizon, func(l state.Letter) int64 { return l.CreatedTs })
	expire(b, state.Posts, time.Now().Add(-postMemory), func(o state.Origin) int64 { return o.Ts })
	expire(b, state.Wakings, time.Now().Add(-time.Hour), slices.Max[[]int64])

	folders, _ := filepath.Glob(filepath.Join(b.config.StateDir, "files", "*", "*"))
	for _, folder := range folders {
		if info, err := os.Lstat(folder); err == nil && info.ModTime().Before(horizon) {
			b.warn("old files were not removed", os.RemoveAll(folder))
		}
	}
	b.listeners.forget(time.Now().Add(-time.Hour))
	for chat, stored := range b.lanes.Range {
		if l := stored.(*lane); len(l.held) == 0 && l.pace.Tokens() >= float64(l.pace.Burst()) {
			b.lanes.Delete(chat)
		}
	}
}

func expire[T any](b *Bridge, table state.Table[T], horizon time.Time, ts func(T) int64) {
	old := func(record T) bool { return ts(record) < horizon.UnixMilli() }
	var keys []state.Key
	_ = b.store.View(func(tx *state.Tx) {
		for key, record := range table.Scan(tx, "") {
			if old(record) {
				keys = append(keys, key)
			}
		}
	})
	for chunk := range slices.Chunk(keys, sweepChunk) {
		b.warn("old records were not removed", b.store.Update(func(tx *state.Tx) error {
			for _, key := range chunk {
				if record, ok := table.Get(tx, key); ok && old(record) {
					table.Delete(tx, key)
				}
			}
			return nil
		}))
	}
}
