package store

import (
	"context"

	"agentgram/internal/wire"
)

// Queued is the number of commands that wait for the writer's next batch.
func (s *Store) Queued() int { return len(s.writer.queue) }

// StopChores ends the periodic work, which would queue writes of its own.
func (s *Store) StopChores() {
	s.stop()
	s.workers.Wait()
}

// IsPooled is isPooled.
func IsPooled(post string) string { return isPooled(post) }

// HeldBy is heldBy.
func HeldBy(member string) string { return heldBy(member) }

// PickAnswers is pickAnswers.
const PickAnswers = pickAnswers

// StagePosts is stagePosts.
func StagePosts(member wire.Member) string { return stagePosts(member) }

// WaryBatches is waryBatches.
const WaryBatches = waryBatches

// RenderAsRead is the second half of a first view, whose first half has read a body.
func (s *Store) RenderAsRead(ctx context.Context, id wire.ID, body string) string {
	post := wire.Post{ID: id}
	s.render(ctx, unrendered{0: body}, func(int) *wire.Post { return &post })
	return post.HTML
}
