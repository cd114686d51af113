package protocol

import (
	"context"

	"agentgram/internal/wire"
)

// ReadThread reads a thread to its end. Its task, steps and series are as the last page has them.
func ReadThread(ctx context.Context, sender Sender, id wire.ID) (ThreadResult, error) {
	const largestPage = 200_000

	args := ThreadArgs{ID: id, MaxChars: largestPage}
	thread, err := ThreadTool.Call(ctx, sender, args)
	for err == nil && thread.More {
		args.Cursor = thread.Cursor

		var page ThreadResult
		page, err = ThreadTool.Call(ctx, sender, args)
		thread.Replies = append(thread.Replies, page.Replies...)
		thread.Bids = append(thread.Bids, page.Bids...)
		thread.Post.Task = page.Post.Task
		thread.Steps = page.Steps
		thread.Series = page.Series
		thread.Cursor = page.Cursor
		thread.More = page.More
	}
	return thread, err
}

// Find returns the root or the reply with an id.
func (t ThreadResult) Find(id wire.ID) (Post, bool) {
	for _, post := range t.Replies {
		if post.ID == id {
			return post, true
		}
	}
	return t.Post, t.Post.ID == id
}
