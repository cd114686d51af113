-- +goose Up

-- Retracting a post used to cut the chain of superseding that ran through it, even if it had a successor.
UPDATE posts earlier SET superseded_by = gap.id
FROM (
    SELECT supersedes, max(id) AS id FROM posts
    WHERE retracted AND supersedes <> 0 AND id IN (SELECT supersedes FROM posts WHERE supersedes <> 0)
    GROUP BY supersedes
) gap
WHERE earlier.id = gap.supersedes AND earlier.superseded_by = 0;
