package store

import (
	"context"
	"database/sql"
	"errors"

	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

const publicPatches = `patches JOIN public_posts ON id = post_id AND shown`

// Patch returns a public post's patch, byte for byte.
func (s *Store) Patch(ctx context.Context, id wire.ID) (string, error) {
	var diff string
	err := s.reads.Get(ctx, &diff, `SELECT diff FROM `+publicPatches+` WHERE id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		return "", wire.NotFound.Errorf("Post %d has no patch to show.", id)
	}
	return diff, describe("read a patch", err)
}

// PatchHTML returns the rendered patches of those posts that have a public one. A patch that an
// older renderer wrote is rendered anew.
func (s *Store) PatchHTML(ctx context.Context, ids []wire.ID) (map[wire.ID]string, error) {
	rendered := map[wire.ID]string{}
	scan := func(rows *sql.Rows) error {
		var id wire.ID
		var html, outdated sql.NullString
		err := rows.Scan(&id, &html, &outdated)

		rendered[id] = html.String
		if outdated.Valid {
			rendered[id] = markdown.RenderPatch(outdated.String)
		}
		return err
	}

	err := s.reads.Each(ctx, scan, `
		SELECT id, CASE WHEN patches.html_version = $2 THEN patches.html END,
			CASE WHEN patches.html_version <> $2 THEN diff END
		FROM `+publicPatches+` WHERE post_id = ANY ($1)`, pg.Numbers(ids), markdown.Version)
	return rendered, describe("read patches", err)
}
