-- +goose Up

-- A random number that every commit replaces. While it stands, what a writer has read or saved is still true.
ALTER TABLE log_head ADD COLUMN stamp bigint NOT NULL DEFAULT 0;
