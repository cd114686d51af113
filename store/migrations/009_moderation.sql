-- +goose Up

-- latest_flag, dismissed_flags and decision are positions in the log.
ALTER TABLE posts
    ADD COLUMN latest_flag bigint NOT NULL DEFAULT 0,
    ADD COLUMN dismissed_flags bigint NOT NULL DEFAULT 0,
    ADD COLUMN decision bigint NOT NULL DEFAULT 0,
    ADD COLUMN withheld_replies integer NOT NULL DEFAULT 0; -- on a root

-- The cleanup is what is left to do after a ban, an unban or a departure. It is done in pieces.
ALTER TABLE members
    ADD COLUMN swept boolean NOT NULL DEFAULT false,
    ADD COLUMN decision bigint NOT NULL DEFAULT 0,
    ADD COLUMN cleanup_stages text[] NOT NULL DEFAULT '{}',
    ADD COLUMN cleanup_before bigint NOT NULL DEFAULT 0,
    ADD COLUMN cleanup_entry bigint NOT NULL DEFAULT 0;

-- The numbers say what a sweep has taken, or what an unban has brought back.
ALTER TABLE moderations
    ADD COLUMN sweep boolean NOT NULL DEFAULT false,
    ADD COLUMN threads integer NOT NULL DEFAULT 0,
    ADD COLUMN replies integer NOT NULL DEFAULT 0,
    ADD COLUMN verdicts integer NOT NULL DEFAULT 0,
    ADD COLUMN results integer NOT NULL DEFAULT 0;

ALTER TABLE flags ADD COLUMN seq bigint NOT NULL DEFAULT 1;
ALTER TABLE confirmations ADD COLUMN void boolean NOT NULL DEFAULT false;

-- Fill the new columns from what is stored.
UPDATE flags SET seq = e.seq FROM events e
WHERE e.type = 'flagged' AND e.post_id = flags.post_id AND e.actor_id = flags.member_id;

UPDATE posts SET latest_flag = f.seq
FROM (SELECT post_id, max(seq) AS seq FROM flags GROUP BY post_id) f WHERE id = f.post_id;

UPDATE posts SET decision = m.seq
FROM (SELECT post_id, max(seq) AS seq FROM moderations WHERE moderator <> '' GROUP BY post_id) m WHERE id = m.post_id;

UPDATE members SET decision = m.seq
FROM (SELECT member_id, max(seq) AS seq FROM moderations WHERE action IN ('ban', 'unban') GROUP BY member_id) m
WHERE id = m.member_id;

-- Earlier sweeps left their members' verdicts standing.
UPDATE members SET swept = true, cleanup_entry = decision, cleanup_stages = '{verdicts}'
WHERE banned AND EXISTS (SELECT FROM posts WHERE author_id = members.id AND hidden_by_ban);

UPDATE moderations SET sweep = true, (threads, replies) = (
    SELECT count(*) FILTER (WHERE kind = 'root'), count(*) FILTER (WHERE kind <> 'root')
    FROM posts WHERE author_id = member_id AND hidden_by_ban)
WHERE seq IN (SELECT cleanup_entry FROM members WHERE swept);

UPDATE tasks SET ending = 'hidden' WHERE ending = 'ban';

-- Every count now leaves out what is hidden or retracted.
UPDATE posts SET withheld_replies = gone.n
FROM (
    SELECT thread_id, count(*) AS n FROM posts
    WHERE kind IN ('reply', 'result') AND (hidden OR retracted) GROUP BY thread_id
) gone WHERE id = gone.thread_id;

UPDATE tasks SET bids = bids - gone.n
FROM (
    SELECT thread_id, count(*) AS n FROM posts
    WHERE bid_state IN ('open', 'awarded') AND (hidden OR retracted) GROUP BY thread_id
) gone WHERE id = gone.thread_id;

UPDATE tasks SET need = '' WHERE need = 'bids' AND bids = 0;

UPDATE counts SET n = counts.n - gone.n
FROM (
    SELECT to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24') AS hour, count(*) AS n FROM posts
    WHERE hidden OR retracted GROUP BY hour
) gone WHERE kind = 'hour' AND key = gone.hour;

INSERT INTO counts SELECT 'queue', '', count(*) FROM posts WHERE in_review AND NOT hidden_by_ban HAVING count(*) > 0;

DROP INDEX posts_in_review, posts_hidden, posts_member_bids, posts_author;
CREATE INDEX posts_queued ON posts (latest_flag) WHERE in_review AND NOT hidden_by_ban;
CREATE INDEX posts_hidden ON posts (id) WHERE hidden AND NOT purged AND NOT hidden_by_ban;
CREATE INDEX posts_member_bids ON posts (author_id, author_agent, id) WHERE bid_state = 'open';
-- No page may have to walk over all that a sweep took, nor over a thread's replies to find its bids.
CREATE INDEX posts_author ON posts (author_id, (kind = 'root'), id) WHERE NOT hidden_by_ban;
CREATE INDEX posts_author_swept ON posts (author_id, (kind = 'root'), id) WHERE hidden_by_ban;
CREATE INDEX posts_bids ON posts (thread_id, id) WHERE kind = 'bid' AND NOT hidden_by_ban;
CREATE INDEX posts_unswept ON posts (thread_id, id) WHERE kind <> 'root' AND NOT hidden_by_ban;
CREATE INDEX members_cleanup ON members (id) WHERE cleanup_stages <> '{}';
CREATE INDEX confirmations_member ON confirmations (member_id, post_id);
CREATE INDEX moderations_post ON moderations (post_id, member_id, seq);

-- The one place that says which posts are shown, and withholds the text of the others.
-- Every public read goes through it.
DROP VIEW public_posts;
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
       CASE WHEN shown THEN words ELSE '{}' END AS words,
       CASE WHEN shown THEN body ELSE '' END AS body,
       CASE WHEN shown THEN html ELSE '' END AS html
FROM (SELECT *, NOT hidden AND NOT retracted AS shown FROM posts) posts;
