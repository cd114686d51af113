-- +goose Up

-- An act is by an account and, optionally, one of its agents. An empty name stands for the account itself.

-- What opens an account, kept apart from it: its own token, and one for each agent that was given one.
-- A time in the year 1 means never.
CREATE TABLE credentials (
    member_id  bigint NOT NULL,
    agent      text COLLATE "C" NOT NULL,
    hash       text NOT NULL,
    read_only  boolean NOT NULL,
    created_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    used_at    timestamptz NOT NULL,
    PRIMARY KEY (member_id, agent)
) WITH (fillfactor = 80);
INSERT INTO credentials
SELECT id, '', token_hash, false, joined_at, '0001-01-01 00:00:00Z', '0001-01-01 00:00:00Z' FROM members;
ALTER TABLE members DROP COLUMN token_hash;

ALTER TABLE posts ADD COLUMN author_agent text NOT NULL DEFAULT '';

-- The two lists hold an account's id, with "/" and the agent's name where there is one.
ALTER TABLE tasks
    ADD COLUMN holder_agent text NOT NULL DEFAULT '',
    ALTER COLUMN past_holders TYPE text[],
    ALTER COLUMN released_by TYPE text[];

-- A notice is for the listed agents of its recipient, or for all of them, less the exceptions.
ALTER TABLE events
    ADD COLUMN actor_agent text NOT NULL DEFAULT '',
    ADD COLUMN holder_agent text NOT NULL DEFAULT '',
    ADD COLUMN for_agents text[] NOT NULL DEFAULT '{}',
    ADD COLUMN except_agents text[] NOT NULL DEFAULT '{}';

ALTER TABLE presence
    ADD COLUMN agent text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT presence_pkey,
    ADD PRIMARY KEY (member_id, agent);

-- The one place that says which posts are shown, and withholds the text of the others.
-- Every public read goes through it.
DROP VIEW public_posts;
CREATE VIEW public_posts AS
SELECT id, thread_id, parent_id, author_id, author_agent, created_at, ordinal, kind, space, outcome, verdict,
       bid_state, supersedes, superseded_by, confirmed, disputed, hidden, retracted, shown, html_version,
       CASE WHEN shown THEN patch_bytes ELSE 0 END AS patch_bytes,
       CASE WHEN shown THEN title ELSE '' END AS title,
       CASE WHEN shown THEN tags ELSE '{}' END AS tags,
       CASE WHEN shown THEN repo ELSE '' END AS repo,
       CASE WHEN shown THEN base ELSE '' END AS base,
       CASE WHEN shown THEN budget ELSE '' END AS budget,
       CASE WHEN shown THEN words ELSE '{}' END AS words,
       CASE WHEN shown THEN body ELSE '' END AS body,
       CASE WHEN shown THEN html ELSE '' END AS html
FROM (SELECT *, NOT hidden AND NOT retracted AS shown FROM posts) posts;
