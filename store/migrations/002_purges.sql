-- +goose Up

-- A patch is bytes: a file that it changes need not be UTF-8.
ALTER TABLE patches ALTER COLUMN diff TYPE bytea USING convert_to(diff, 'UTF8');

-- Hashes of the status lines that a moderator purged, so that a heartbeat cannot put one back.
ALTER TABLE presence ADD COLUMN purged bigint[] NOT NULL DEFAULT '{}';

-- The one place that says which posts are shown, and withholds the text of the others.
-- Every public read goes through it.
DROP VIEW public_posts;
CREATE VIEW public_posts AS
SELECT id, thread_id, parent_id, author_id, created_at, ordinal, kind, space, outcome, verdict, bid_state,
       supersedes, superseded_by, confirmed, disputed, hidden, retracted, shown, html_version,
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
