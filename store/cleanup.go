package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// CleanUp finishes all that is left to do after bans, unbans and departures. It runs by itself each second, on every
// instance. Members take turns, so a small cleanup does not wait for a large one.
func (s *Store) CleanUp(ctx context.Context) error {
	// A member whose piece fails sits out until the next run, so that it holds up nobody else.
	var failed []wire.MemberID
	var failures error

	for {
		members, err := listBy(ctx, s.reads, memberColumns, "m",
			`FROM members m WHERE cleanup_stages <> '{}' AND id <> ALL ($1) ORDER BY id LIMIT $2`,
			pg.Numbers(failed), maxBatch)
		if err != nil || len(members) == 0 {
			return errors.Join(failures, describe("find unfinished cleanups", err))
		}

		for _, member := range members {
			took, err := s.cleanUpPiece(ctx, member)
			if err != nil {
				failed = append(failed, member.ID)
				failures = errors.Join(failures, err)
			}

			// The pause leaves the log's lock to other writes for most of the time.
			select {
			case <-time.After(2 * took):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// startCleanups does the first pieces at once, so that a moderator sees the whole effect of a usual ban on the next
// page. The ban holds whatever happens here, and CleanUp does the rest, so errors are left for it to report.
func (s *Store) startCleanups(ctx context.Context, ids []wire.MemberID) {
	const mostPieces = 20

	for done := 0; done < mostPieces; {
		members, err := listBy(ctx, s.reads, memberColumns, "m",
			`FROM members m WHERE id = ANY ($1) AND cleanup_stages <> '{}' ORDER BY id LIMIT $2`,
			pg.Numbers(ids), mostPieces-done)
		if err != nil || len(members) == 0 {
			return
		}

		for _, member := range members {
			if _, err := s.cleanUpPiece(ctx, member); err != nil {
				return
			}
		}
		done += len(members)
	}
}

// cleanUpPiece does the next piece of a member's cleanup, and returns how long the writer took for it.
func (s *Store) cleanUpPiece(ctx context.Context, member wire.Member) (time.Duration, error) {
	piece, err := s.choosePiece(ctx, member)
	if err != nil {
		return 0, describe("choose a piece of a cleanup", err)
	}

	began := time.Now()
	err = s.Do(ctx, piece)
	return time.Since(began), describe("clean up after a member", err)
}

// stagePosts is a query for the ids of the posts that the stage under way works on, for the member $1. Each has
// an index in the order of those ids.
func stagePosts(member wire.Member) string {
	unchanged := `hidden_by_ban`
	if member.Swept {
		unchanged = `NOT hidden_by_ban`
	}

	switch member.Stage() {
	case wire.StageFlags:
		return `SELECT post_id AS id FROM flags WHERE member_id = $1`
	case wire.StageThreads:
		return `SELECT id FROM posts WHERE author_id = $1 AND ` + authorsRoots + ` AND ` + unchanged
	case wire.StageReplies:
		return `SELECT id FROM posts WHERE author_id = $1 AND ` + authorsAnswers + ` AND ` + unchanged
	default:
		return `SELECT post_id AS id FROM confirmations WHERE member_id = $1`
	}
}

// choosePiece finds the next posts of the stage that is under way. A task is loaded together with its bids, steps
// and dependents, so those count towards the size of the piece.
func (s *Store) choosePiece(ctx context.Context, member wire.Member) (*wire.CleanUp, error) {
	piece := &wire.CleanUp{Member: member}
	if member.Stage() == wire.StageWork {
		return piece, nil
	}

	found := 0
	size := 0
	threads := map[wire.ID]bool{}
	scan := func(rows *sql.Rows) error {
		var id, thread wire.ID
		var neighbours int
		err := rows.Scan(&id, &thread, &neighbours)
		found++
		if size >= wire.MaxPiece {
			return err
		}

		piece.Posts = append(piece.Posts, id)
		size++
		if !threads[thread] {
			threads[thread] = true
			size += neighbours
		}
		return err
	}

	before := member.Before
	if before == 0 {
		before = math.MaxInt64
	}
	err := s.reads.Each(ctx, scan, `
		SELECT picked.id, p.thread_id, coalesce((
			SELECT bids + coalesce(jsonb_array_length(workflow -> 'steps'), 0)
				+ coalesce(jsonb_array_length(workflow -> 'dependents'), 0)
			FROM tasks WHERE id = p.thread_id), 0)
		FROM (SELECT id FROM (`+stagePosts(member)+`) stage WHERE id < $2 ORDER BY id DESC LIMIT $3) picked,
			LATERAL (SELECT thread_id FROM posts WHERE id = picked.id `+lookUpEach+`) p
		ORDER BY picked.id DESC`, member.ID, before, wire.MaxPiece+1)

	piece.Last = found == len(piece.Posts)
	return piece, err
}

// saveSweepCounts adds to the numbers in the moderation log. It runs after the batch's save, which may have written
// the entry.
func saveSweepCounts(tx *pg.Transactor, swept map[int64]*wire.SweepCounts) error {
	for entry, n := range swept {
		err := tx.Exec(`
			UPDATE moderations
			SET threads = threads + $2, replies = replies + $3, verdicts = verdicts + $4, results = results + $5
			WHERE seq = $1`, entry, n.Threads, n.Replies, n.Verdicts, n.Results)
		if err != nil {
			return err
		}
	}
	return nil
}
