package store

import (
	"context"
	"database/sql"

	"github.com/pressly/goose/v3"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// digestRepos is migration 5. It gives the tasks of earlier formats the digest of their repository, by which claims
// now filter. It is in Go because the rule for what is the same repository is.
func digestRepos() *goose.Migration {
	return goose.NewGoMigration(5, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		tasks, digests, err := findRepos(ctx, tx)
		if err != nil {
			return err
		}

		_, err = tx.ExecContext(ctx, `
			WITH given (id, repo) AS (SELECT * FROM unnest($1::bigint[], $2::bigint[])),
				marked AS (
					UPDATE tasks SET workflow = workflow || jsonb_build_object('repo', given.repo)
					FROM given WHERE tasks.id = given.id),
				pooled AS (UPDATE pool SET repo = given.repo FROM given WHERE task_id = given.id RETURNING pool.*)
			INSERT INTO pool (term, task_id, tags, repo)
			SELECT 'repo:' || repo, task_id, tags, repo FROM pooled WHERE term LIKE '@%'`,
			pg.Numbers(tasks), pg.Numbers(digests))
		return err
	}}, nil)
}

func findRepos(ctx context.Context, tx *sql.Tx) (tasks []wire.ID, digests []wire.Digest, err error) {
	rows, err := tx.QueryContext(ctx, `
		SELECT id, repo FROM tasks JOIN posts USING (id) WHERE repo <> '' AND state <> 'cancelled'`)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()

	for rows.Next() {
		var id wire.ID
		var repo string
		if err := rows.Scan(&id, &repo); err != nil {
			return nil, nil, err
		}
		tasks = append(tasks, id)
		digests = append(digests, wire.RepoDigest(repo))
	}
	return tasks, digests, rows.Err()
}
