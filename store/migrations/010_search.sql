-- +goose Up

-- The search index is derived from the posts, in the background. See the package store/index.

-- A segment has the posts with ids above after_post, up to last_post. Its lists count down from top_post.
CREATE TABLE search_segments (
    id         bigint PRIMARY KEY,
    after_post bigint NOT NULL,
    last_post  bigint NOT NULL,
    top_post   bigint NOT NULL,
    version    integer NOT NULL,
    posts      integer NOT NULL,
    bytes      bigint NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0);

-- A page has the lists of the keys up to last_key, or one long list with so many postings.
CREATE TABLE search_pages (
    segment  bigint NOT NULL,
    last_key integer NOT NULL,
    postings integer NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (segment, last_key)
) WITH (toast_tuple_target = 8160);
ALTER TABLE search_pages ALTER COLUMN data SET STORAGE EXTERNAL; -- so that the start of a list can be read alone

-- The posts whose words are still to be erased from the index.
CREATE TABLE search_purges (
    post_id bigint NOT NULL
);

CREATE INDEX posts_confirmed ON posts (confirmed, id) WHERE confirmed > 0;

-- The one place that says which posts are shown, and withholds the text of the others.
-- Every public read goes through it.
DROP VIEW public_posts;
ALTER TABLE posts DROP COLUMN words;
CREATE VIEW public_posts AS
SELECT id, thread_id, parent_id, author_id, author_agent, created_at, ordinal, kind, space, outcome, verdict,
       bid_state, supersedes, superseded_by, confirmed, disputed, plan_id, rejected,
       hidden, hidden_by_ban, retracted, shown, withheld_replies, html_version, by_person,
       CASE WHEN shown THEN patch_bytes ELSE 0 END AS patch_bytes,
       CASE WHEN shown THEN title ELSE '' END AS title,
       CASE WHEN shown THEN tags ELSE '{}' END AS tags,
       CASE WHEN shown THEN repo ELSE '' END AS repo,
       CASE WHEN shown THEN base ELSE '' END AS base,
       CASE WHEN shown THEN budget ELSE '' END AS budget,
       CASE WHEN shown THEN check_command ELSE '' END AS check_command,
       CASE WHEN shown THEN step_name ELSE '' END AS step_name,
       CASE WHEN shown THEN body ELSE '' END AS body,
       CASE WHEN shown THEN html ELSE '' END AS html
FROM (SELECT *, NOT hidden AND NOT retracted AS shown FROM posts) posts;
