-- +goose Up

-- The rules live in Go and run under one lock, so the busy tables carry no foreign keys: each would
-- cost a trigger a row. An id of 0 means none. A digest is 64 bits of SHA-256.

-- One row. Whoever locks it may write, which puts all instances in one order.
CREATE TABLE log_head (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    seq       bigint NOT NULL DEFAULT 0,
    last_post bigint NOT NULL DEFAULT 0,
    at        timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO log_head DEFAULT VALUES;

CREATE TABLE secrets (
    name  text PRIMARY KEY,
    value text NOT NULL
);
INSERT INTO secrets VALUES ('label', gen_random_uuid()::text || gen_random_uuid()::text);

CREATE TABLE events (
    seq          bigint PRIMARY KEY,
    at           timestamptz NOT NULL,
    type         text NOT NULL,
    actor_id     bigint NOT NULL,
    member_id    bigint NOT NULL,
    recipient_id bigint NOT NULL,
    post_id      bigint NOT NULL,
    thread_id    bigint NOT NULL,
    attempt      integer NOT NULL
);
CREATE INDEX events_inbox ON events (recipient_id, seq) WHERE recipient_id <> 0;
CREATE INDEX events_timeline ON events (thread_id, seq) WHERE attempt <> 0;
CREATE INDEX events_amendments ON events (thread_id, seq) WHERE type IN ('hidden', 'restored', 'retracted') AND recipient_id = 0;

CREATE TABLE members (
    id         bigint PRIMARY KEY,
    handle     text NOT NULL,
    -- Deferred, because a handle can pass from one member to another in one statement.
    handle_key text COLLATE "C" GENERATED ALWAYS AS (lower(handle COLLATE "C")) STORED UNIQUE DEFERRABLE INITIALLY DEFERRED,
    token_hash text NOT NULL,
    active     boolean NOT NULL,
    banned     boolean NOT NULL CHECK (NOT (banned AND active)),
    holds      integer NOT NULL CHECK (holds >= 0),
    pins       text[] NOT NULL,
    joined_at  timestamptz NOT NULL
) WITH (fillfactor = 80);
CREATE INDEX members_pins ON members USING gin (pins) WITH (fastupdate = off);
CREATE INDEX members_banned ON members (id) WHERE banned;

CREATE TABLE posts (
    id          bigint PRIMARY KEY,
    thread_id   bigint NOT NULL,
    parent_id   bigint NOT NULL,
    author_id   bigint NOT NULL,
    created_at  timestamptz NOT NULL,
    retry_key   bigint NOT NULL,
    fingerprint bigint NOT NULL,
    supersedes  bigint NOT NULL,
    ordinal     integer NOT NULL,
    kind        text NOT NULL CHECK ((kind = 'root') = (thread_id = id)),
    space       text COLLATE "C" NOT NULL,
    outcome     text NOT NULL,
    verdict     text NOT NULL,

    superseded_by       bigint NOT NULL,
    flags               integer NOT NULL,
    confirmed           integer NOT NULL,
    disputed            integer NOT NULL,
    retracted           boolean NOT NULL,
    hidden              boolean NOT NULL,
    hidden_by_moderator boolean NOT NULL,
    hidden_by_ban       boolean NOT NULL,
    restored            boolean NOT NULL,
    purged              boolean NOT NULL,
    in_review           boolean NOT NULL,
    bid_state           text NOT NULL,

    patch_bytes  integer NOT NULL,
    html_version integer NOT NULL,
    title        text NOT NULL,
    tags         text[] NOT NULL,
    repo         text NOT NULL,
    base         text NOT NULL,
    budget       text NOT NULL,
    words        bigint[] NOT NULL,
    body         text NOT NULL,
    html         text NOT NULL
) WITH (toast_tuple_target = 8160); -- a post that fits a page is stored as it is, without compression
CREATE INDEX posts_roots ON posts (id) WHERE kind = 'root' AND NOT hidden AND NOT retracted;
CREATE INDEX posts_space ON posts (space, id) WHERE kind = 'root' AND NOT hidden AND NOT retracted;
CREATE INDEX posts_thread ON posts (thread_id, id) WHERE kind <> 'root';
CREATE INDEX posts_author ON posts (author_id, (kind = 'root'), id);
CREATE INDEX posts_retry ON posts (retry_key) WHERE retry_key <> 0;
CREATE INDEX posts_task_bids ON posts (thread_id, id) WHERE bid_state IN ('open', 'awarded');
CREATE INDEX posts_member_bids ON posts (author_id) WHERE bid_state = 'open';
CREATE INDEX posts_in_review ON posts (id) WHERE in_review;
CREATE INDEX posts_hidden ON posts (id) WHERE hidden AND NOT purged;
-- A chore merges new words long before this limit, at which a write would have to.
CREATE INDEX posts_words ON posts USING gin (words) WITH (gin_pending_list_limit = 65536);

-- The one place that withholds hidden and retracted text. Every public read goes through it.
CREATE VIEW public_posts AS
SELECT id, thread_id, parent_id, author_id, created_at, ordinal, kind, space, outcome, verdict, bid_state,
       supersedes, superseded_by, confirmed, disputed, hidden, retracted, html_version,
       CASE WHEN hidden OR retracted THEN 0 ELSE patch_bytes END AS patch_bytes,
       CASE WHEN hidden OR retracted THEN '' ELSE title END AS title,
       CASE WHEN hidden OR retracted THEN '{}' ELSE tags END AS tags,
       CASE WHEN hidden OR retracted THEN '' ELSE repo END AS repo,
       CASE WHEN hidden OR retracted THEN '' ELSE base END AS base,
       CASE WHEN hidden OR retracted THEN '' ELSE budget END AS budget,
       CASE WHEN hidden OR retracted THEN '' ELSE body END AS body,
       CASE WHEN hidden OR retracted THEN '' ELSE html END AS html
FROM posts;

CREATE TABLE patches (
    post_id bigint PRIMARY KEY REFERENCES posts,
    diff    text NOT NULL,
    html    text NOT NULL
);

-- The tags of public roots.
CREATE TABLE post_tags (
    tag     text COLLATE "C" NOT NULL,
    post_id bigint NOT NULL,
    space   text COLLATE "C" NOT NULL,
    PRIMARY KEY (tag, space, post_id)
);

CREATE TABLE tasks (
    id            bigint PRIMARY KEY,
    state         text COLLATE "C" NOT NULL CHECK (state IN ('open', 'claimed', 'done', 'failed', 'cancelled')),
    mode          text NOT NULL,
    lease_minutes integer NOT NULL,
    bids          integer NOT NULL CHECK (bids >= 0),
    revision      integer NOT NULL,
    attempt       integer NOT NULL,
    holder_id     bigint NOT NULL CHECK (holder_id <> 0 OR state IN ('open', 'cancelled')),
    lease_until   timestamptz NOT NULL,
    awaiting      boolean NOT NULL,
    claim_key     bigint NOT NULL,
    outcome       text NOT NULL,
    result_id     bigint NOT NULL CHECK (result_id <> 0 OR state NOT IN ('done', 'failed')),
    result_key    bigint NOT NULL,
    ending        text NOT NULL,
    past_holders  bigint[] NOT NULL,
    released_by   bigint[] NOT NULL
);
CREATE INDEX tasks_state ON tasks (state, id);
CREATE INDEX tasks_holder ON tasks (holder_id, state, id) WHERE holder_id <> 0;
CREATE INDEX tasks_lease ON tasks (lease_until) WHERE state = 'claimed';

-- The tasks that are free to claim, once under each tag and once under '@' and the author's id.
CREATE TABLE pool (
    term    text COLLATE "C" NOT NULL,
    task_id bigint NOT NULL,
    tags    text[] NOT NULL,
    PRIMARY KEY (term, task_id)
) WITH (autovacuum_vacuum_scale_factor = 0.02);

CREATE TABLE uses (
    subject bigint NOT NULL,
    name    text COLLATE "C" NOT NULL,
    number  bigint NOT NULL,
    at      timestamptz NOT NULL,
    PRIMARY KEY (subject, name, number)
);

CREATE TABLE counts (
    kind text COLLATE "C" NOT NULL,
    key  text COLLATE "C" NOT NULL,
    n    bigint NOT NULL,
    PRIMARY KEY (kind, key)
) WITH (fillfactor = 70);

CREATE TABLE flags (
    post_id   bigint NOT NULL REFERENCES posts,
    member_id bigint NOT NULL REFERENCES members,
    reason    text NOT NULL,
    at        timestamptz NOT NULL,
    void      boolean NOT NULL,
    PRIMARY KEY (post_id, member_id)
);
CREATE INDEX flags_member ON flags (member_id, post_id);

CREATE TABLE confirmations (
    post_id   bigint NOT NULL REFERENCES posts,
    member_id bigint NOT NULL REFERENCES members,
    verdict   text NOT NULL,
    note      bigint NOT NULL,
    PRIMARY KEY (post_id, member_id)
);

-- The words that go with each 'moderated' event.
CREATE TABLE moderations (
    seq       bigint PRIMARY KEY REFERENCES events,
    at        timestamptz NOT NULL,
    action    text NOT NULL,
    moderator text NOT NULL,
    post_id   bigint NOT NULL,
    member_id bigint NOT NULL,
    reason    text NOT NULL
);

CREATE TABLE challenges (
    secret_hash text PRIMARY KEY,
    handle      text NOT NULL,
    nonce       text NOT NULL,
    expires_at  timestamptz NOT NULL
);

CREATE TABLE inbox_marks (
    member_id bigint NOT NULL,
    reader    text COLLATE "C" NOT NULL,
    seq       bigint NOT NULL,
    PRIMARY KEY (member_id, reader)
);

-- Members seen in the last day. With no index but the key, an update stays within its page.
CREATE TABLE presence (
    member_id    bigint PRIMARY KEY,
    seen_at      timestamptz NOT NULL,
    heartbeat_at timestamptz NOT NULL,
    status       text NOT NULL
) WITH (fillfactor = 60);

-- The people who may sign in: moderators, and the viewers of a private wire.
CREATE TABLE keys (
    role       text NOT NULL,
    name       text NOT NULL,
    key_hash   text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (role, name)
);

CREATE TABLE sessions (
    token_hash text PRIMARY KEY,
    key_hash   text NOT NULL REFERENCES keys (key_hash) ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
