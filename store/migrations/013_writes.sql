-- +goose Up

-- A random number that every commit replaces. While it stands, what a writer has read or saved is still true.
ALTER TABLE log_head ADD COLUMN stamp bigint NOT NULL DEFAULT 0;

-- A post's own HTML is now made again when it is first viewed, so its patch keeps a version apart from it.
ALTER TABLE patches ADD COLUMN html_version integer NOT NULL DEFAULT 0;
UPDATE patches SET html_version = posts.html_version FROM posts WHERE id = post_id;
