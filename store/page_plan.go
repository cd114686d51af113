package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// PlanEntries reads a plan's steps in its order. A plan has up to 200, so this reads only what its page shows.
func (s *Store) PlanEntries(ctx context.Context, plan *wire.Post) ([]wire.PlanEntry, error) {
	entries := make([]wire.PlanEntry, 0, len(plan.Task.Steps))

	// Every row is scanned into these.
	var entry wire.PlanEntry
	var task wire.Task
	var holder string
	columns := pg.Columns{
		pg.Col("id", "bigint", &entry.ID),
		pg.Col("need", "text", &entry.Need),
		pg.Col("state", "text", &task.State),
		pg.Col("attempt", "integer", &task.Attempt),
		pg.Col("holder_id", "bigint", &task.Holder),
		pg.Col("holder_agent", "text", &task.HolderAgent),
		pg.Col("lease_minutes", "integer", &task.LeaseMinutes),
		pg.Col("lease_until", "timestamptz", &task.LeaseUntil),
		pg.Col("awaiting", "boolean", &task.Awaiting),
		pg.Col("result_id", "bigint", &task.Result),
		pg.Col("ending", "text", &task.Ending),
		pg.Col("workflow", "jsonb", pg.JSONIn(&task.Workflow)),
	}
	fields := append(columns.Fields(),
		&entry.Hidden, &entry.Retracted, &entry.Text.Title, &entry.StepName, &holder, &entry.HasDiff)

	scan := func(rows *sql.Rows) error {
		task = wire.Task{}
		err := rows.Scan(fields...)
		entry.Task = task.Status(holder, plan.ID)
		entries = append(entries, entry)
		return err
	}
	err := s.reads.Each(ctx, scan, `
		SELECT `+columns.Select("t")+`, p.hidden, p.retracted, p.title, p.step_name,
			CASE WHEN t.holder_id <> 0 THEN `+handleOf("t.holder_id")+` ELSE '' END,
			t.result_id <> 0 AND t.ending = '' AND (SELECT patch_bytes > 0 FROM public_posts WHERE id = t.result_id)
		FROM unnest($1::bigint[]) WITH ORDINALITY step (id, place),
			LATERAL (SELECT * FROM tasks WHERE id = step.id `+lookUpEach+`) t,
			LATERAL (
				SELECT hidden, retracted, title, step_name FROM public_posts WHERE id = step.id `+lookUpEach+`) p
		ORDER BY place`, pg.Numbers(plan.Task.Steps))
	return entries, describe("read a plan's steps", err)
}
