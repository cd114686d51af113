package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Verdicts returns who confirms and who disputes a post now, up to limit of each.
func (s *Store) Verdicts(ctx context.Context, post wire.ID, limit int) ([]wire.GivenVerdict, error) {
	var given []wire.GivenVerdict
	scan := func(rows *sql.Rows) error {
		var g wire.GivenVerdict
		err := rows.Scan(&g.Verdict, &g.By.ID, &g.By.Handle)
		given = append(given, g)
		return err
	}

	err := s.reads.Each(ctx, scan, `
		SELECT side.verdict, member_id, `+handleOf("member_id")+` AS name
		FROM (VALUES ('works'), ('fails')) side (verdict), LATERAL (
			SELECT member_id FROM confirmations
			WHERE post_id = $1 AND verdict = side.verdict AND NOT void ORDER BY member_id LIMIT $2) given
		ORDER BY name`, post, limit)
	return given, describe("read verdicts", err)
}

// NoteVerdicts returns the newest notes of confirmations in a thread, with only their ids and verdicts.
func (s *Store) NoteVerdicts(ctx context.Context, root wire.ID, limit int) ([]wire.Answer, error) {
	const picking = `thread_id = $1 AND kind <> 'root' AND verdict <> '' ORDER BY id DESC LIMIT $2`
	return s.queryNotes(ctx, picking, root, limit)
}

// addVerdicts gives each note among n posts the verdict that its author has now.
func (s *Store) addVerdicts(ctx context.Context, n int, postAt func(int) *wire.Post) error {
	notes := map[wire.ID]*wire.Post{}
	for i := range n {
		if post := postAt(i); post.Verdict != "" {
			notes[post.ID] = post
		}
	}
	if len(notes) == 0 {
		return nil
	}

	current, err := s.queryNotes(ctx, `id = ANY ($1)`, pg.Numbers(slices.Collect(maps.Keys(notes))))
	for i := range current {
		notes[current[i].ID].VerdictNow = current[i].VerdictNow
	}
	return err
}

func (s *Store) queryNotes(ctx context.Context, picking string, args ...any) ([]wire.Answer, error) {
	var notes []wire.Answer
	scan := func(rows *sql.Rows) error {
		var note wire.Answer
		err := rows.Scan(&note.ID, &note.Verdict, &note.VerdictNow)
		notes = append(notes, note)
		return err
	}

	err := s.reads.Each(ctx, scan, `
		SELECT id, verdict, coalesce((
			SELECT c.verdict FROM confirmations c
			WHERE c.post_id = p.parent_id AND c.member_id = p.author_id AND NOT c.void), '')
		FROM public_posts p WHERE `+picking, args...)
	return notes, describe("read the verdicts of notes", err)
}
