package index

import (
	"database/sql"
	"strings"

	"agentgram/internal/text/patch"
	"agentgram/internal/wire"
	"agentgram/store/pg"
	"agentgram/store/postings"
)

// A batch is the posts that are read at once, for a new segment or by a search.
const (
	batchPosts = 4096
	batchBytes = 2 << 20
)

// MaxPatchBytes is how much of a patch is searchable.
const MaxPatchBytes = 256 << 10

// Hidden posts are indexed too, since they can be restored. No search shows a post before it has read it through
// public_posts.
const selectBatch = `
	SELECT id, size, kind <> 'bid' AND NOT retracted AND NOT purged, space, author_id, title, tags, repo, body,
		CASE WHEN id = thread_id THEN tags ELSE (SELECT tags FROM posts WHERE id = p.thread_id) END,
		CASE WHEN patch_bytes > 0 THEN (SELECT substring(diff FOR $5) FROM patches WHERE post_id = p.id) END
	FROM (
		SELECT *, sum(size) OVER (ORDER BY id DESC ROWS UNBOUNDED PRECEDING) - size AS size_before FROM (
			SELECT id, thread_id, kind, retracted, purged, space, author_id, title, tags, repo, body, patch_bytes,
				octet_length(body) + least(patch_bytes, $5) AS size
			FROM posts WHERE id > $1 AND id <= $2 ORDER BY id DESC LIMIT $3
		) newest
	) p WHERE size_before < $4 ORDER BY id DESC`

type batch struct {
	documents []postings.Document // newest first, with their patches as posted
	span      postings.Span       // the top of the one that was asked for, or all of it
	bytes     int
}

// readBatch reads the newest posts of a span.
func readBatch(each each, span postings.Span) (batch, error) {
	b := batch{span: span}
	var posts int
	var oldest wire.ID
	scan := func(rows *sql.Rows) error {
		var d postings.Document
		var text wire.Text
		var size int
		var searchable bool
		var diff sql.RawBytes
		err := rows.Scan(&d.ID, &size, &searchable, &d.Space, &d.Author,
			&text.Title, pg.TextsIn(&text.Tags), &text.Repo, &text.Body, pg.TextsIn(&d.ThreadTags), &diff)

		posts++
		oldest = d.ID
		b.bytes += size
		if searchable {
			d.Title, d.Body = Fields(text)
			d.Patch = string(diff)
			b.documents = append(b.documents, d)
		}
		return err
	}

	err := each(scan, selectBatch, span.After, span.Last, batchPosts, batchBytes, MaxPatchBytes)
	if posts == batchPosts || b.bytes >= batchBytes {
		b.span.After = oldest - 1
	}
	return b, err
}

func (b batch) addTo(builder *postings.Builder) {
	for _, d := range b.documents {
		d.Patch = PatchText(d.Patch)
		builder.Add(d)
	}
}

// Fields returns the texts by which a post is found, apart from its patch.
func Fields(text wire.Text) (title, body string) {
	title = text.Title + " " + strings.Join(text.Tags, " ")
	if text.Repo == "" {
		return title, text.Body
	}
	return title, text.Body + "\n" + text.Repo
}

// PatchText returns the paths and the changed lines of a patch.
func PatchText(diff string) string {
	if diff == "" {
		return ""
	}

	var lines []string
	for _, file := range patch.Parse(diff).Files() {
		if file.OldPath != file.Path {
			lines = append(lines, file.OldPath)
		}
		lines = append(lines, file.Path)

		for _, line := range file.Lines {
			if line.Kind == patch.Added || line.Kind == patch.Removed {
				lines = append(lines, line.Text)
			}
		}
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "\ufffd")
}
