package store

import (
	"database/sql"
	"fmt"
	"slices"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// poolTerms are the terms under which a task waits in the pool.
func poolTerms(task *wire.Record) []string {
	return append(slices.Clip(task.Tags), "@"+wire.MemberKey(task.Author))
}

// shortList is one search of the pool, shared by the claims that ask the same.
type shortList struct {
	patterns []*wire.Pattern
	found    []wire.ID
}

func (l *loader) listLength(list *shortList) int {
	if list.patterns[0].Member != 0 {
		return l.commands
	}
	return len(list.patterns)
}

// patterns finds the oldest tasks for each pattern: by each of its authors, or else by its rarest tag.
func (l *loader) patterns() error {
	var lists []*shortList
	byQuestion := map[string]*shortList{}
	for _, pattern := range l.needs.Patterns {
		question := fmt.Sprint(pattern.Filter, pattern.Member)
		if byQuestion[question] == nil {
			byQuestion[question] = &shortList{}
			lists = append(lists, byQuestion[question])
		}
		byQuestion[question].patterns = append(byQuestion[question].patterns, pattern)
	}

	searches := &pg.Rows{Columns: "list integer, tags text[], author text, member_id bigint, length integer"}
	for i, list := range lists {
		pattern := list.patterns[0]
		authors := pattern.Filter.Authors
		if len(authors) == 0 {
			authors = []string{""}
		}
		for _, author := range authors {
			searches.Add(i, pg.Texts(pattern.Filter.Tags), author, pattern.Member, l.listLength(list))
		}
	}
	err := l.query(searches, func(rows *sql.Rows) error {
		var i int
		var id wire.ID
		err := rows.Scan(&i, &id)
		lists[i].found = append(lists[i].found, id)
		return err
	}, func(given string) string {
		return `SELECT list, task_id FROM ` + given + `, LATERAL (
			SELECT task_id FROM pool
			WHERE term = CASE WHEN author <> '' THEN (SELECT '@' || id FROM members WHERE handle_key = author)
					ELSE (SELECT tag FROM unnest(given.tags) tag ORDER BY (SELECT n FROM counts WHERE kind = 'tag' AND key = tag) NULLS FIRST LIMIT 1) END
				AND pool.tags @> given.tags
				AND (member_id = 0 OR member_id <> ALL ((SELECT released_by FROM tasks WHERE id = task_id)::bigint[]))
			ORDER BY task_id LIMIT length) oldest`
	})

	for _, list := range lists {
		slices.Sort(list.found)
		length := l.listLength(list)
		found := list.found[:min(length, len(list.found))]
		l.needs.Posts = append(l.needs.Posts, found...)
		for _, pattern := range list.patterns {
			pattern.Found, pattern.More = found, len(found) == length
		}
	}
	return err
}
