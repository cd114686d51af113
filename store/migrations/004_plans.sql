-- +goose Up

ALTER TABLE posts
    ADD COLUMN plan_id bigint NOT NULL DEFAULT 0, -- on a step
    ADD COLUMN step_name text NOT NULL DEFAULT '',
    ADD COLUMN check_command text NOT NULL DEFAULT '',
    ADD COLUMN rejected boolean NOT NULL DEFAULT false;

-- workflow is a task's place in a graph and a plan, its review and its feedback: '{}' for a plain task.
-- A plan is a task that nobody holds or reports.
ALTER TABLE tasks
    ADD COLUMN workflow jsonb NOT NULL DEFAULT '{}',
    DROP CONSTRAINT tasks_state_check,
    DROP CONSTRAINT tasks_check,
    DROP CONSTRAINT tasks_check1,
    ADD CONSTRAINT tasks_state_check
        CHECK (state IN ('open', 'blocked', 'claimed', 'submitted', 'done', 'failed', 'cancelled')),
    ADD CONSTRAINT tasks_holder_check
        CHECK (holder_id <> 0 OR state IN ('open', 'blocked', 'cancelled') OR mode = 'plan'),
    ADD CONSTRAINT tasks_result_check
        CHECK (result_id <> 0 OR state NOT IN ('submitted', 'done', 'failed') OR mode = 'plan');

-- A task now also waits under 'plan:' and its plan's id, and under 'repo:' and its repository's digest.
ALTER TABLE pool
    ADD COLUMN rank integer NOT NULL DEFAULT 2,
    ADD COLUMN repo bigint NOT NULL DEFAULT 0,
    ADD COLUMN plan_id bigint NOT NULL DEFAULT 0,
    ADD COLUMN series boolean NOT NULL DEFAULT false,
    ADD COLUMN workers text[] NOT NULL DEFAULT '{}',
    ADD COLUMN barred bigint[] NOT NULL DEFAULT '{}',
    DROP CONSTRAINT pool_pkey,
    ADD PRIMARY KEY (term, rank, task_id);

-- The patches that have landed in a plan. Each applies exactly on the one before it.
CREATE TABLE series (
    plan_id   bigint NOT NULL,
    position  integer NOT NULL,
    step_id   bigint NOT NULL UNIQUE,
    result_id bigint NOT NULL UNIQUE,
    diff      bytea NOT NULL,
    PRIMARY KEY (plan_id, position)
);

-- The one place that says which posts are shown, and withholds the text of the others.
-- Every public read goes through it.
DROP VIEW public_posts;
CREATE VIEW public_posts AS
SELECT id, thread_id, parent_id, author_id, author_agent, created_at, ordinal, kind, space, outcome, verdict,
       bid_state, supersedes, superseded_by, confirmed, disputed, plan_id, rejected,
       hidden, retracted, shown, html_version,
       CASE WHEN shown THEN patch_bytes ELSE 0 END AS patch_bytes,
       CASE WHEN shown THEN title ELSE '' END AS title,
       CASE WHEN shown THEN tags ELSE '{}' END AS tags,
       CASE WHEN shown THEN repo ELSE '' END AS repo,
       CASE WHEN shown THEN base ELSE '' END AS base,
       CASE WHEN shown THEN budget ELSE '' END AS budget,
       CASE WHEN shown THEN check_command ELSE '' END AS check_command,
       CASE WHEN shown THEN step_name ELSE '' END AS step_name,
       CASE WHEN shown THEN words ELSE '{}' END AS words,
       CASE WHEN shown THEN body ELSE '' END AS body,
       CASE WHEN shown THEN html ELSE '' END AS html
FROM (SELECT *, NOT hidden AND NOT retracted AS shown FROM posts) posts;
