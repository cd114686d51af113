package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// The pool holds the tasks that are free to claim. The ledger decides what enters and leaves it.

// poolTerms are the terms under which a task waits in the pool: each tag, its author, its plan and its repository.
func poolTerms(entry wire.PoolEntry) []string {
	terms := append(slices.Clip(entry.Tags), "@"+wire.MemberKey(entry.Author))
	if entry.Plan != 0 {
		terms = append(terms, planTerm(entry.Plan))
	}
	if entry.Repo != 0 {
		terms = append(terms, repoTerm(entry.Repo))
	}
	return terms
}

func planTerm(plan wire.ID) string { return "plan:" + plan.String() }

func repoTerm(repo wire.Digest) string { return "repo:" + strconv.FormatInt(int64(repo), 10) }

func savePool(b *pg.Batch, c *wire.Changes) {
	const key = "term text, rank integer, task_id bigint"

	pooled := &pg.Rows{
		Columns: key + ", tags text[], repo bigint, plan_id bigint, series boolean, workers text[], barred bigint[]",
	}
	for _, e := range c.Pooled {
		for _, term := range poolTerms(e) {
			pooled.Add(term, e.Rank, e.Task,
				pg.Texts(e.Tags), e.Repo, e.Plan, e.Series, pg.Texts(e.Only), pg.Numbers(e.Barred))
		}
	}
	b.Upsert("pool", 3, pooled)

	unpooled := &pg.Rows{Columns: key}
	for _, e := range c.Unpooled {
		for _, term := range poolTerms(e) {
			unpooled.Add(term, e.Rank, e.Task)
		}
	}
	b.Delete("pool", unpooled)
}

// isPooled is the condition that a row of posts is a task in the pool. Each rank is looked up by itself, so that the
// whole key of the pool's index is used. Given a list of ranks, the planner may walk all of the author's tasks.
func isPooled(post string) string {
	return `EXISTS (SELECT FROM generate_series(0, 3) ranks (rank), LATERAL (
		SELECT FROM pool WHERE term = '@' || ` + post + `.author_id AND pool.rank = ranks.rank
			AND task_id = ` + post + `.id ` + lookUpEach + `) pooled ` + lookUpEach + `)`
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
	found    []pooledTask
}

type pooledTask struct {
	rank int
	id   wire.ID
}

// shortLists groups the batch's patterns by what they ask.
func (l *loader) shortLists() []*shortList {
	var lists []*shortList
	byQuestion := map[string]*shortList{}
	for _, pattern := range l.needs.Patterns {
		question := fmt.Sprint(pattern.Filter, pattern.Plan, pattern.Repos, pattern.For)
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

// patterns finds the first tasks in the pool for each pattern.
func (l *loader) patterns() error {
	lists := l.shortLists()
	searches := &pg.Rows{Columns: `list integer, length integer, term text, author text, tags text[], plan_id bigint,
		repos bigint[], member_id bigint, worker text, actor text, untried boolean`}
	for i, list := range lists {
		list.addSearches(searches, i)
	}

	scan := func(rows *sql.Rows) error {
		var i int
		var task pooledTask
		err := rows.Scan(&i, &task.rank, &task.id)
		lists[i].found = append(lists[i].found, task)
		return err
	}
	if err := l.query(searches, scan, searchPool); err != nil {
		return err
	}

	for _, list := range lists {
		l.needs.Posts = append(l.needs.Posts, list.handOut()...)
	}
	return nil
}

// addSearches adds a walk of the pool for each term that the list's pattern starts from: its authors, or else its
// plan, or else its rarest tag, or else its repositories.
func (list *shortList) addSearches(searches *pg.Rows, index int) {
	p := list.patterns[0]
	add := func(term, author string) {
		row := []any{
			index, list.length, term, author, pg.Texts(p.Filter.Tags), p.Plan,
			pg.Numbers(p.Repos), p.For.Member, wire.WorkerKey(p.For.Member), p.For.Key(),
		}
		searches.Add(append(row, false)...)
		// What a caller has not tried goes first within its rank, however far back it is.
		if p.Thorough() {
			searches.Add(append(row, true)...)
		}
	}

	switch {
	case len(p.Filter.Authors) > 0:
		for _, author := range p.Filter.Authors {
			add("", author)
		}
	case p.Plan != 0:
		add(planTerm(p.Plan), "")
	case len(p.Filter.Tags) > 0:
		add("", "")
	default:
		for _, repo := range p.Repos {
			add(repoTerm(repo), "")
		}
	}
}

// handOut gives the list's patterns what was found, and returns it.
func (list *shortList) handOut() []wire.ID {
	slices.SortFunc(list.found, func(a, b pooledTask) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.id, b.id)) })
	found := slices.Compact(list.found)
	if !list.patterns[0].Thorough() {
		found = found[:min(list.length, len(found))]
	}

	var ids []wire.ID
	for _, task := range found {
		ids = append(ids, task.id)
	}
	for _, pattern := range list.patterns {
		pattern.Found = ids
		pattern.More = len(ids) >= list.length
	}
	return ids
}

// searchPool is the query for the searches. A thorough one, which has a member, leaves out what the rules would
// not give that caller, so that its few results are not used up by such tasks.
func searchPool(given string) string {
	const (
		term = `CASE WHEN given.term <> '' THEN given.term
			WHEN author <> '' THEN (SELECT '@' || id FROM members WHERE handle_key = author)
			ELSE (SELECT tag FROM unnest(given.tags) tag
				ORDER BY (SELECT n FROM counts WHERE kind = 'tag' AND key = tag) NULLS FIRST LIMIT 1) END`
		matches = `pool.tags @> given.tags AND given.plan_id IN (0, pool.plan_id)
			AND (repo = ANY (repos) OR repo = 0 OR (repos = '{}' AND (NOT series OR given.plan_id <> 0)))`
		mayWork = `member_id <> ALL (barred) AND (workers = '{}' OR worker = ANY (workers)
			OR (SELECT handle_key FROM members WHERE id = member_id) = ANY (workers))`
		tried = `actor = ANY (past_holders) OR actor = rtrim(holder_id || '/' || holder_agent, '/')`
		wants = `(SELECT actor <> ALL (released_by) AND NOT (untried AND (` + tried + `))
			FROM tasks WHERE id = task_id)`
	)
	return `SELECT list, rank, task_id FROM ` + given + `, LATERAL (
		SELECT rank, task_id FROM pool
		WHERE pool.term = ` + term + ` AND ` + matches + ` AND (member_id = 0 OR (` + mayWork + ` AND ` + wants + `))
		ORDER BY rank, task_id LIMIT length) first`
}
