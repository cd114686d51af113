package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store/index"
)

// maxReadBytes bounds the text that one search compares with its query.
const maxReadBytes = 4 << 20

// hits reads the best candidates until it has one thread more than the page needs. It starts from the first page, to
// know which threads were shown there.
func (s *search) hits(ctx context.Context, c *candidates) ([]Hit, error) {
	const (
		leastPosts = 4 // in one query
		mostPosts  = 128
	)
	wanted := min(s.Skip+s.Limit+1, SearchDepth)
	r := hitReader{search: s, threads: map[wire.ID]bool{}}

	for len(r.hits) < wanted && r.bytes < maxReadBytes {
		// The more candidates have been passed over, the more are taken at once.
		next, err := c.next(ctx, min(max(wanted-len(r.hits), r.passedOver, leastPosts), mostPosts))
		if err != nil || len(next) == 0 {
			return r.hits, err
		}
		if err := r.read(ctx, next, wanted); err != nil {
			return nil, err
		}
	}
	return r.hits, nil
}

// hitReader makes hits of candidates, by their text as it is shown now.
type hitReader struct {
	*search
	hits       []Hit
	threads    map[wire.ID]bool // those with a hit
	passedOver int
	bytes      int
}

func (r *hitReader) read(ctx context.Context, next []candidate, wanted int) error {
	var ids []wire.ID
	for _, c := range next {
		if !r.threads[c.thread] {
			ids = append(ids, c.Post)
		}
	}
	if len(ids) == 0 {
		r.passedOver += len(next)
		return nil
	}
	posts, err := r.store.Posts(ctx, TextOnly, ids)
	if err != nil {
		return err
	}

	for _, c := range next {
		post := posts[c.Post]
		if post == nil || !post.Shown() || r.threads[c.thread] {
			r.passedOver++
			continue
		}
		if len(r.hits) == wanted || r.bytes >= maxReadBytes {
			break
		}
		if err := r.consider(ctx, post, c); err != nil {
			return err
		}
	}
	return nil
}

// consider adds a post to the hits if it has what the search asks for.
func (r *hitReader) consider(ctx context.Context, post *wire.Post, c candidate) error {
	hit := Hit{Post: *post, SupersededBy: c.supersededBy}
	title, body := index.Fields(post.Text)
	match, err := r.match(ctx, title, body)
	if err != nil {
		return err
	}

	if !r.complete(match) && post.PatchBytes > 0 {
		patch, err := r.patchText(ctx, post)
		if err != nil {
			return err
		}

		own := match
		match, err = r.match(ctx, title, body, patch)
		if err != nil {
			return err
		}
		if match.Telling > 2*own.Telling || match.Phrases != own.Phrases {
			hit.Patch = patch
		}
	}

	hit.Partial = !r.complete(match)
	hit.share = match.Share
	if !r.accepts(match) {
		r.passedOver++
		return nil
	}
	r.hits = append(r.hits, hit)
	r.threads[c.thread] = true
	return nil
}

func (s *search) accepts(m words.Match) bool {
	switch {
	case s.MatchAll:
		return s.complete(m)
	case s.needsPhrases:
		return m.Phrases
	}
	return m.Telling > 0 || m.Words
}

// complete reports whether a match lacks nothing that was asked for.
func (s *search) complete(m words.Match) bool {
	quotesAreText := s.Words.Pasted && !s.needsPhrases
	return m.Words && (m.Phrases || quotesAreText)
}

func (r *hitReader) match(ctx context.Context, texts ...string) (words.Match, error) {
	const postBytes = 500 // what it costs to fetch a post at all
	bytes := postBytes
	for _, text := range texts {
		bytes += len(text)
	}

	r.bytes += bytes
	if err := r.turn.Spend(ctx, time.Duration(bytes)*index.TextCost); err != nil {
		return words.Match{}, err
	}
	return r.Words.Match(texts...), nil
}

func (r *hitReader) patchText(ctx context.Context, post *wire.Post) (string, error) {
	size := min(post.PatchBytes, index.MaxPatchBytes)
	if err := r.turn.Spend(ctx, time.Duration(size)*index.TextCost); err != nil {
		return "", err
	}

	var diff []byte
	err := r.store.reads.Get(ctx, &diff, `
		SELECT substring(diff FOR $2) FROM patches
		WHERE post_id = $1 AND (SELECT shown FROM public_posts WHERE id = $1)`, post.ID, size)
	if errors.Is(err, sql.ErrNoRows) { // it was hidden just now
		return "", nil
	}

	// Lines that did not change count too, since they had to be read.
	text := index.PatchText(string(diff))
	r.bytes += max(len(diff)-len(text), 0)
	return text, err
}
