-- +goose Up

-- Format 1 logged the reopening of a failed task as a rejection, and did not mark the results that were rejected.
CREATE TEMPORARY TABLE sent_back ON COMMIT DROP AS
SELECT back.seq, back.member_id, result.id AS result_id, result.outcome
FROM events back, LATERAL (
    SELECT id, outcome FROM posts WHERE id = (
        SELECT max(post_id) FROM events
        WHERE thread_id = back.thread_id AND attempt <> 0 AND attempt = back.attempt AND type = 'reported')
) result
WHERE back.attempt <> 0 AND back.type = 'rejected' AND back.actor_id <> 0;

UPDATE posts SET rejected = true WHERE id IN (SELECT result_id FROM sent_back WHERE outcome = 'done');
UPDATE events SET type = 'retried' WHERE seq IN (SELECT seq FROM sent_back WHERE outcome = 'failed');

UPDATE counts SET n = counts.n - retries.n
FROM (SELECT member_id, count(*) AS n FROM sent_back WHERE outcome = 'failed' GROUP BY member_id) retries
WHERE kind = 'rejected' AND key = retries.member_id::text;

-- An award that was never taken up was counted as a lease that lapsed.
INSERT INTO counts
SELECT 'untaken', member_id::text, count(*) FROM (
    SELECT member_id, type, lag(type) OVER (PARTITION BY thread_id ORDER BY seq) AS before
    FROM events WHERE attempt <> 0
) steps WHERE type = 'lapsed' AND before = 'awarded' GROUP BY member_id;

UPDATE counts SET n = counts.n - untaken.n FROM counts untaken
WHERE counts.kind = 'lapsed' AND untaken.kind = 'untaken' AND untaken.key = counts.key;

-- A failure now counts also after its task was opened again.
DELETE FROM counts WHERE kind = 'failed';
INSERT INTO counts
SELECT CASE WHEN retracted THEN 'retracted' ELSE 'failed' END AS counter, author_id::text, count(*) FROM posts
WHERE kind = 'result' AND NOT hidden AND (retracted OR outcome = 'failed') GROUP BY counter, author_id;
