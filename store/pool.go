package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// The pool holds the tasks that are free to claim. The ledger decides what enters and leaves it.

// poolTerms are the terms under which a task waits in the pool: each tag, and its author.
func poolTerms(task *wire.Record) []string {
	return append(slices.Clip(task.Tags), "@"+wire.MemberKey(task.Author))
}

// isPooled is the condition that a row of posts is a task in the pool.
func isPooled(post string) string {
	return `EXISTS (SELECT FROM pool
		WHERE term = '@' || ` + post + `.author_id AND task_id = ` + post + `.id ` + lookUpEach + `)`
}

// Claimable reports whether a task is free to claim.
func (s *Store) Claimable(ctx context.Context, task wire.ID) (bool, error) {
	var pooled bool
	err := s.reads.Get(ctx, &pooled, `SELECT `+isPooled("p")+` FROM posts p WHERE id = $1`, task)
	return pooled, describe("look for a task in the pool", err)
}

// shortList is one search of the pool, shared by the claims that ask the same.
type shortList struct {
	patterns []*wire.Pattern
	length   int
	found    []wire.ID
}

// shortLists groups the batch's patterns by what they ask.
func (l *loader) shortLists() []*shortList {
	var lists []*shortList
	byQuestion := map[string]*shortList{}
	for _, pattern := range l.needs.Patterns {
		question := fmt.Sprint(pattern.Filter, pattern.For)
		list := byQuestion[question]
		if list == nil {
			list = &shortList{}
			byQuestion[question] = list
			lists = append(lists, list)
		}

		list.patterns = append(list.patterns, pattern)
		list.length++
		if pattern.Thorough() {
			list.length = l.commands // any of them could take a task that is on this list
		}
	}
	return lists
}

// patterns finds the oldest tasks for each pattern: by each of its authors, or else by its rarest tag.
func (l *loader) patterns() error {
	lists := l.shortLists()
	searches := &pg.Rows{Columns: "list integer, tags text[], author text, actor text, length integer"}
	for i, list := range lists {
		pattern := list.patterns[0]
		authors := pattern.Filter.Authors
		if len(authors) == 0 {
			authors = []string{""}
		}
		for _, author := range authors {
			searches.Add(i, pg.Texts(pattern.Filter.Tags), author, pattern.For, list.length)
		}
	}

	scan := func(rows *sql.Rows) error {
		var i int
		var id wire.ID
		err := rows.Scan(&i, &id)
		lists[i].found = append(lists[i].found, id)
		return err
	}
	if err := l.query(searches, scan, searchPool); err != nil {
		return err
	}

	for _, list := range lists {
		slices.Sort(list.found)
		oldest := list.found[:min(list.length, len(list.found))]
		l.needs.Posts = append(l.needs.Posts, oldest...)
		for _, pattern := range list.patterns {
			pattern.Found = oldest
			pattern.More = len(oldest) == list.length
		}
	}
	return nil
}

func searchPool(given string) string {
	const (
		authorTerm = `(SELECT '@' || id FROM members WHERE handle_key = author)`
		rarestTag  = `(SELECT tag FROM unnest(given.tags) tag
			ORDER BY (SELECT n FROM counts WHERE kind = 'tag' AND key = tag) NULLS FIRST LIMIT 1)`
	)
	return `SELECT list, task_id FROM ` + given + `, LATERAL (
		SELECT task_id FROM pool
		WHERE term = CASE WHEN author <> '' THEN ` + authorTerm + ` ELSE ` + rarestTag + ` END
			AND pool.tags @> given.tags
			AND (actor = '' OR actor <> ALL ((SELECT released_by FROM tasks WHERE id = task_id)::text[]))
		ORDER BY task_id LIMIT length) oldest`
}
