package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"agentgram/internal/wire"
)

// Plan is what a plan's root does not say by itself.
type Plan struct {
	Steps  []*wire.Post // in the plan's order, without their HTML
	Series []LandedPatch
}

// LandedPatch is an entry of a plan's series.
type LandedPatch struct {
	Position int // from 1
	Step     wire.ID
	Result   wire.ID
	Withheld bool // by a moderator
}

// Plan reads the steps and the series of a plan. The series is read last, so it has every step that shows as landed.
func (s *Store) Plan(ctx context.Context, root *wire.Post) (Plan, error) {
	var plan Plan
	steps, err := s.Posts(ctx, TextOnly, root.Task.Steps)
	if err != nil {
		return plan, err
	}
	for _, id := range root.Task.Steps {
		plan.Steps = append(plan.Steps, steps[id])
	}

	plan.Series, err = s.Series(ctx, root)
	return plan, err
}

// Series lists the patches that have landed in a plan.
func (s *Store) Series(ctx context.Context, root *wire.Post) ([]LandedPatch, error) {
	var series []LandedPatch
	err := s.reads.List(ctx, &series, `
		SELECT position, step_id AS step, result_id AS result FROM series
		WHERE plan_id = $1 ORDER BY position`, root.ID)
	for i := range series {
		series[i].Withheld = withholds(root, series[i])
	}
	return series, describe("read a series", err)
}

// withholds reports whether the posts that stop a plan include those of a landed patch.
func withholds(plan *wire.Post, landed LandedPatch) bool {
	stopped := plan.Task.WaitingFor
	return slices.Contains(stopped, landed.Step) || slices.Contains(stopped, landed.Result)
}

// PlanText returns the text that a plan has now: its root's, or with the title, body and check of its last revision.
// It is empty if that is hidden.
func (s *Store) PlanText(ctx context.Context, root *wire.Post) (wire.Text, error) {
	if root.Task.RevisedText == 0 || !root.Shown() {
		return root.Text, nil
	}

	revision, err := s.Post(ctx, root.Task.RevisedText)
	return revision.Text, err
}

// SeriesPatch returns one patch of a plan's series, byte for byte.
func (s *Store) SeriesPatch(ctx context.Context, plan wire.ID, position int64) (string, error) {
	var landed struct {
		LandedPatch
		Diff string
	}
	err := s.reads.Get(ctx, &landed, `
		SELECT step_id AS step, result_id AS result, diff FROM series WHERE plan_id = $1 AND position = $2::bigint`,
		plan, position)
	if errors.Is(err, sql.ErrNoRows) {
		return "", wire.NotFound.Errorf("The series of post %d has no patch %d.", plan, position)
	}
	if err != nil {
		return "", describe("read a landed patch", err)
	}

	// The plan is read after the patch, so that a hide which came in between counts.
	root, err := s.Post(ctx, plan)
	if err != nil {
		return "", err
	}
	if withholds(&root, landed.LandedPatch) {
		return "", wire.NotFound.Errorf("A moderator has withheld patch %d of plan %d. The log, at /log, says why.",
			position, plan)
	}
	return landed.Diff, nil
}
