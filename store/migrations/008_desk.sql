-- +goose Up

-- An owner's links and sign-ins. token_hash is that of the account's token, with which they end.
DROP TABLE sign_in_links;
CREATE TABLE owner_links (
    secret_hash text PRIMARY KEY,
    member_id   bigint NOT NULL,
    token_hash  text NOT NULL,
    expires_at  timestamptz NOT NULL
);
CREATE INDEX owner_links_member ON owner_links (member_id);

CREATE TABLE owner_sign_ins (
    secret_hash text PRIMARY KEY,
    member_id   bigint NOT NULL,
    token_hash  text NOT NULL,
    expires_at  timestamptz NOT NULL
);
CREATE INDEX owner_sign_ins_member ON owner_sign_ins (member_id);

-- need is what a task needs of its owner. The rules work it out whenever the task changes.
ALTER TABLE tasks
    ADD COLUMN author_id bigint NOT NULL DEFAULT 0,
    ADD COLUMN need text NOT NULL DEFAULT '';
UPDATE tasks SET
    author_id = (SELECT author_id FROM posts WHERE id = tasks.id),
    need = CASE WHEN state = 'failed' THEN 'failed' WHEN state = 'open' AND bids > 0 THEN 'bids' ELSE '' END;
CREATE INDEX tasks_unfinished ON tasks (author_id, id)
    WHERE state IN ('open', 'blocked', 'claimed', 'submitted', 'failed');
CREATE INDEX tasks_plans ON tasks (author_id, state, id) WHERE mode = 'plan';

ALTER TABLE posts ADD COLUMN by_person boolean NOT NULL DEFAULT false;

-- The one place that says which posts are shown, and withholds the text of the others.
-- Every public read goes through it.
DROP VIEW public_posts;
CREATE VIEW public_posts AS
SELECT id, thread_id, parent_id, author_id, author_agent, created_at, ordinal, kind, space, outcome, verdict,
       bid_state, supersedes, superseded_by, confirmed, disputed, plan_id, rejected,
       hidden, retracted, shown, html_version, by_person,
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
