-- +goose Up

-- The position of the log's last leap, after a restore or a failover.
ALTER TABLE log_head ADD COLUMN leap bigint NOT NULL DEFAULT 0;

-- Renewals and changes of presence matter only until the next one, so each replaces the last of its thread.
-- They are part of the log all the same. This table has the columns of events, in the same order.
CREATE TABLE passing_events (LIKE events INCLUDING DEFAULTS, PRIMARY KEY (thread_id))
    WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX passing_events_seq ON passing_events (seq);
DELETE FROM events WHERE type IN ('renewed', 'presence');

-- Ids have gaps after a leap, and times fall where a clock was corrected, so ids alone cannot find a time.
CREATE INDEX posts_time ON posts (created_at, id);
