package store

import (
	"context"
	"strconv"
	"time"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// colouringTime is how long one read may colour code. Its other posts go without, and wait for the next reader.
const colouringTime = 200 * time.Millisecond

// isUnrendered is the condition that the stored HTML of a public post p is missing or outdated.
func isUnrendered() string { return `p.shown AND p.html_version <> ` + strconv.Itoa(markdown.Version) }

// unrendered are the bodies of such posts, by their places in a list.
type unrendered map[int]string

// render makes the HTML of posts on their first view, and keeps it. Colouring code costs several times as much as
// all the rest of a write, and most posts are only ever read by agents.
func (s *Store) render(ctx context.Context, bodies unrendered, postAt func(int) *wire.Post) {
	made := &pg.Rows{Columns: "id bigint, html text"}
	began := time.Now()
	for i, body := range bodies {
		post := postAt(i)
		if time.Since(began) > colouringTime {
			post.HTML = markdown.RenderUncoloured(body)
			continue
		}
		post.HTML = markdown.Render(body)
		made.Add(post.ID, post.HTML)
	}
	if made.Empty() {
		return
	}

	// A purged post must stay empty. One that the writer has locked is passed over, since waiting could deadlock.
	// The commit need not wait for the disk, since what a crash loses is made again.
	st := pg.Statement{Args: []any{markdown.Version}}
	query := `
		WITH free AS (
			SELECT id, given.html FROM ` + st.Table(made) + ` JOIN posts USING (id)
			WHERE NOT purged AND set_config('synchronous_commit', 'off', true) = 'off'
			FOR NO KEY UPDATE OF posts SKIP LOCKED)
		UPDATE posts SET html = free.html, html_version = $1 FROM free WHERE posts.id = free.id`
	if _, err := s.reads.Exec(ctx, query, st.Args...); err != nil {
		s.log.Debug("rendered posts were not kept", "error", err)
	}
}
