package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/wire"
)

// bugReport is a line of the file that --reports names.
type bugReport struct {
	ID          reportID
	Title, Body string
	Duplicates  []reportID
}

// reportID is a string or a number.
type reportID string

func (id *reportID) UnmarshalJSON(text []byte) error { //nolint:unparam // the signature is json.Unmarshaler's
	*id = reportID(strings.Trim(string(text), `"`))
	return nil
}

// searchQuality posts real bug reports on a wire of their own. It searches for each that has a duplicate, and counts
// how often a duplicate is among the first five of the others.
func (b *bench) searchQuality() {
	reports := b.readBugReports()
	asking := slices.DeleteFunc(slices.Clone(reports), func(r bugReport) bool { return len(r.Duplicates) == 0 })
	if len(asking) == 0 {
		return
	}

	d := &dataset{dsn: b.postgres.DatabaseDSN("reports")}
	b.sql(b.postgres.DSN(), "DROP DATABASE IF EXISTS reports", "CREATE DATABASE reports")
	var posts map[reportID]wire.ID
	b.withLoader(d, func(l *loader) { posts = l.postReports(reports) })

	server := b.serve(d)
	defer server.stop()
	c := server.connect()
	defer c.Close()

	share := func(query func(bugReport) string) float64 {
		found := 0
		for _, report := range asking {
			top := firstFive(c, query(report), posts[report.ID])
			inTop := func(id reportID) bool { return slices.Contains(top, posts[id]) }
			if slices.ContainsFunc(report.Duplicates, inTop) {
				found++
			}
		}
		return float64(found) / float64(len(asking))
	}
	byTitle := share(func(r bugReport) string { return r.Title })
	byPaste := share(func(r bugReport) string { return r.Title + "\n" + wire.FirstChars(r.Body, 600) })

	name := fmt.Sprintf("A duplicate in the first five, for %d of %d real reports", len(asking), len(reports))
	b.report.share(name+": by title", byTitle, atLeast(0.68))
	b.report.share(name+": by pasted text", byPaste, atLeast(0.78))
}

func (b *bench) readBugReports() (reports []bugReport) {
	skipped := 0
	for line := range strings.Lines(readMaybeGzipped(b.Reports)) {
		var report bugReport
		if err := json.Unmarshal([]byte(line), &report); err != nil {
			skipped++
		} else {
			reports = append(reports, report)
		}
	}

	if skipped > 0 {
		b.report.appendf("\nLines of the reports that search skipped, since they are not JSON: %d.\n", skipped)
	}
	return reports
}

// postReports gives each report a member of its own, so that none is taken for a repeat of another.
func (l *loader) postReports(reports []bugReport) map[reportID]wire.ID {
	l.joinMembers(len(reports))

	posts := map[reportID]wire.ID{}
	for i, report := range reports {
		text := wire.Text{
			Title: wire.FirstChars(strings.Join(strings.Fields(report.Title), " "), wire.MaxLine),
			Body:  wire.FirstChars(cmp.Or(strings.TrimSpace(report.Body), report.Title), wire.DefaultMaxBody),
		}
		publish := &wire.Publish{By: l.members[i], Space: wire.SpaceFindings, Draft: wire.Draft{Text: text}}
		err := l.store.Do(l.ctx, publish)
		if refusal, refused := wire.Refusal(err); refused && refusal.Code == wire.Invalid {
			l.report.appendf("\nSearch could not find report %s, since the wire refused it.\n", report.ID)
			continue
		}
		check(err)
		posts[report.ID] = publish.Receipt.ID
	}
	l.awaitIndex(l.dataset)
	return posts
}

func firstFive(c *conn, query string, without wire.ID) (ids []wire.ID) {
	var found struct{ Posts []struct{ ID wire.ID } }
	answer := c.call("", "search", args{"query": query, "limit": "6", "max_chars": "100000"})
	check(json.Unmarshal(answer.raw, &found))

	for _, post := range found.Posts {
		if post.ID != without {
			ids = append(ids, post.ID)
		}
	}
	return ids[:min(5, len(ids))]
}
