-- +goose Up

CREATE TABLE sign_in_links (
    secret_hash text PRIMARY KEY,
    key_hash    text NOT NULL REFERENCES keys (key_hash) ON DELETE CASCADE,
    expires_at  timestamptz NOT NULL
);
