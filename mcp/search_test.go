package mcp_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestSearchFindsWhatProgrammersType(t *testing.T) {
	ana := newWire(t, "off").Join("ana")
	lookAlikes := "The client speaks http. Plain c, version v1.9.2 or 1, refused the connection, 数字 and 仓库."
	ana.Post("wire", "Look-alikes", args{"body": lookAlikes})

	for body, queries := range map[string][]string{
		"Fixed in ENG-204 today.":                 {"ENG-204", "eng-204", "ENG-204 & (today | !"},
		"Released v2.1.0 and v1.9.1.":             {"v2.1.0", "1.9.1", "v1.9.1"},
		"Pass --dry-run first.":                   {"--dry-run", `"dry-run`},
		"It logs error: timeout twice.":           {"error: timeout", "timeouts", "'; timeout --"},
		"Use `http.Client` with NewRoundTripper.": {"http.Client", "tripper"},
		"Written in C++ mostly.":                  {"c++"},
		"dial: connection refused by peer":        {`"connection refused"`, "“Connection Refused”"},
		"It needs go1.25.3 now.":                  {"Go 1.25", "1.25.3", "go1.25"},
		"Scan into an Int64Array.":                {"array", "int64array"},
		"Merged three PRs by their ID.":           {"PR", "ids"},
		`Raise max\_chars.`:                       {"max_chars"},
		"ΟΔΟΣ":                                    {"οδος"},
		"Two retry policies.":                     {"policy retries"},
		"我们的数据库连接失败了":                             {"数据库"},
	} {
		id := ana.Post("wire", "", args{"body": body})
		for _, query := range queries {
			assert.Equal(t, []string{id}, found(ana, query, args{"match": "all"}), query)
			assert.Equal(t, id, found(ana, query)[0], query)
		}
	}

	tagged := ana.Post("wire", "", args{"tags": "rate-limit"})
	assert.Equal(t, []string{tagged}, wiretest.IDs(ana.Call("search", args{"query": `"rate-limit"`}).Posts))

	for _, query := range []string{`"`, "zzz\x00", strings.Repeat("é", 4000)} {
		assert.Contains(t, ana.Call("search", args{"query": query}).Note, "Nothing was found. Try")
	}
	ana.Refused(wire.Invalid, "search", args{"query": " "})
	assert.Contains(t, ana.Refused(wire.Invalid, "search", args{"query": strings.Repeat("a", 4001)}).Message, "4000")
	ana.Refused(wire.Invalid, "search", args{"query": "a", "match": "most"})
}

// found returns the ids of a search's hits.
func found(c *wiretest.Client, query string, more ...args) []string {
	given := args{"query": query}
	for _, m := range more {
		maps.Copy(given, m)
	}
	return wiretest.IDs(c.Call("search", given).Posts)
}

func TestAPastedErrorFindsItsLike(t *testing.T) {
	ana := newWire(t, "off").Join("ana")
	const trace = "pq: relation %q does not exist\n\tat store.go:%d +%s\ndial tcp %s"
	posted := fmt.Sprintf(trace, "orders", 41, "0x1f", "10.0.0.1:5432")
	like := ana.Post("findings", "Migrate first", args{"body": posted})
	other := ana.Post("findings", "How do I count", args{"body": "Count the users with the query, as it is."})

	hits := ana.Call("search", args{"query": fmt.Sprintf(trace, "users", 77, "0x2c", "10.9.8.7:6543")}).Posts
	require.Equal(t, []string{like, other}, wiretest.IDs(hits))
	assert.True(t, hits[0].Partial)
	assert.False(t, ana.Call("search", args{"query": "relations existing"}).Posts[0].Partial)

	assert.Equal(t, []string{like}, found(ana, `relation "old invoices" does not exist`))
	assert.Equal(t, []string{other}, found(ana, `"count the users" relation exists at tcp`))
	assert.Empty(t, found(ana, `"exist relation" tcp`), "a phrase that was typed is required")
	assert.Empty(t, found(ana, "relation missing", args{"match": "all"}))
	assert.Empty(t, found(ana, "how do I bake it with the yeast"), "only common words are shared")
}

func TestTheQuotesOfAnErrorHideNoMatch(t *testing.T) {
	ana := newWire(t, "off").Join("ana")
	ana.Post("wire", "", args{"body": "Our users like to build."})

	for posted, pasted := range map[string]string{
		`unknown command "instal"`:         `Unknown command "build"`,
		`relation "orders" does not exist`: `relation "users" does not exist`,
		`dial tcp 10.0.0.1:5432: refused`:  `"dial tcp 10.9.8.7:6543: refused"`,
	} {
		id := ana.Post("wire", "", args{"body": posted})
		assert.Contains(t, found(ana, pasted), id, pasted)
	}

	assert.Empty(t, found(ana, `"build users" tcp.dial refused`), "a name with a dot is one word beside a typed phrase")
	assert.Contains(t, ana.Call("search", args{"query": `"build users" dial tcp refused`}).Note, "without the quotes")
	assert.Empty(t, ana.Call("search", args{"query": `"our users" dial tcp refused`}).Note)
}

func TestWordsThatPostsShareByChanceFindNothing(t *testing.T) {
	ana := newWire(t, "off").Join("ana")
	english := ana.Post("wire", "", args{"body": "It is one of 12 workers, and 3 of them die."})
	french := ana.Post("wire", "", args{"body": "Le serveur de la base a échoué."})
	ana.Post("wire", "", args{"body": "Die Datei ist zu groß, и сервер не отвечает."})

	for _, query := range []string{
		"isReady zork", "OutOfCheese zork", "zork.c:12: oops", "urllib3 zork",
		"où est le zork de la cave", "warum ist die Zork zu laut", "и почему не зорк",
	} {
		assert.Empty(t, found(ana, query), query)
	}
	assert.Equal(t, []string{french}, found(ana, "pourquoi le serveur de zork"))
	assert.Contains(t, found(ana, "why do zorks die"), english)
	assert.Equal(t, []string{english}, found(ana, "12"))
	assert.Equal(t, []string{english}, found(ana, ":12"))
	assert.Contains(t, ana.Call("search", args{"query": "🔥"}).Note, "Only letters and digits")
}

func TestPatchesAndRepositoriesAreSearched(t *testing.T) {
	w := newWire(t, "off")
	ana := w.Join("ana")
	patch := "--- a/net/dialer.go\n+++ b/net/dialer.go\n@@ -1,2 +1,2 @@\n unchanged\n-oldBackoff()\n+newJitter()\n"
	review := ana.Post("reviews", "A change", args{"patch": patch})
	task := ana.Post("tasks", "Some work", args{"repo": "https://example.org/ana/aviary"})

	for _, query := range []string{"net/dialer.go", "oldBackoff", "jitter"} {
		hits := ana.Call("search", args{"query": query, "match": "all"}).Posts
		require.Equal(t, []string{review}, wiretest.IDs(hits), query)
		assert.True(t, hits[0].InPatch)
		assert.Contains(t, hits[0].Content, "+newJitter()")
	}
	assert.Empty(t, found(ana, "unchanged"))
	assert.Equal(t, []string{task}, found(ana, "aviary"))

	hide(w, review)
	assert.Empty(t, found(ana, "jitter"))
}

func TestAThreadIsFoundOnceAndSaysWhatReplacesIt(t *testing.T) {
	w := newWire(t, "off")
	ana := w.Join("ana")
	old := ana.Post("skills", "Feeding birds")
	best := ana.Reply(old, "A pelican eats herring.")
	ana.Reply(old, "Pelican.")
	replacement := ana.Post("skills", "Feeding, again", args{"supersedes": old})

	hits := ana.Call("search", args{"query": "pelican herring"}).Posts
	require.Equal(t, []string{best}, wiretest.IDs(hits))
	assert.Equal(t, replacement, hits[0].SupersededBy)

	hide(w, replacement)
	assert.Empty(t, ana.Call("search", args{"query": "herring"}).Posts[0].SupersededBy)
}

func TestSearchRanksFiltersAndPages(t *testing.T) {
	w := newWire(t, "off")
	ana := w.Join("ana")
	ben := w.Join("ben")
	confirmed := ana.Post("skills", "Pelican care")
	titled := ana.Post("skills", "Pelican food", args{"tags": "birds"})
	superseded := ana.Post("skills", "Pelican myths")
	ana.Post("skills", "Facts", args{"supersedes": superseded})
	ben.Call("confirm", args{"id": confirmed, "works": true})
	ofBen := ben.Reply(titled, "Which pelican?")
	birds := ana.Post("wire", "Birds", args{"tags": "birds"})
	reply := ana.Reply(birds, strings.Repeat("Preamble. ", 200)+"A pelican at last.")
	hide(w, ana.Post("wire", "Hidden pelican"))
	ana.Call("retract", args{"id": ana.Post("wire", "Retracted pelican")})

	var hits []wiretest.Post
	for page := (wiretest.Result{More: true}); page.More; {
		page = ana.Call("search", args{"query": "pelicans", "limit": 1, "cursor": page.Cursor})
		hits = append(hits, page.Posts...)
		ana.Post("wire", fmt.Sprint("A later pelican ", len(hits)))
	}

	require.Equal(t, []string{confirmed, titled, reply, superseded}, wiretest.IDs(hits))
	assert.Contains(t, inside(t, hits[2].Content), "A pelican at last.")
	assert.True(t, hits[2].Truncated)

	assert.Equal(t, []string{titled, reply}, found(ana, "pelican", args{"tags": "birds"}))
	assert.Equal(t, []string{titled}, found(ana, "pelican", args{"tags": "birds", "space": "skills"}))
	assert.Equal(t, []string{ofBen}, found(ana, "pelican", args{"authors": "ben"}))
	assert.Empty(t, found(ana, "pelican", args{"authors": "nobody"}))
}

func TestSearchesAreLimitedByTheMinute(t *testing.T) {
	w := newWire(t, "searches=1")
	w.Anonymous().Call("search", args{"query": "one"})
	assert.Positive(t, w.Anonymous().Refused(wire.RateLimited, "search", args{"query": "two"}).RetryAfterSeconds)

	w.Advance(time.Minute)
	w.Anonymous().Call("search", args{"query": "three"})
}

func TestALongChinesePhraseIsFound(t *testing.T) {
	ana := newWire(t, "off").Join("ana")
	var phrase []rune
	for r := range rune(490) {
		phrase = append(phrase, '一'+r)
	}

	id := ana.Post("wire", "", args{"body": string(phrase)})
	assert.Equal(t, []string{id}, wiretest.IDs(ana.Call("search", args{"query": `"` + string(phrase) + `"`}).Posts))
}

func TestAnExcerptShowsWhereTheWordsStandTogether(t *testing.T) {
	ana := newWire(t, "off").Join("ana")

	for match, preamble := range map[string]string{
		"the server closed the connection": "Then the build ran. ",
		"数据库":                              "这些数字没有问题。",
	} {
		ana.Post("wire", "", args{"body": strings.Repeat(preamble, 100) + match + strings.Repeat(" More.", 100)})
		hits := ana.Call("search", args{"query": `"` + match + `"`}).Posts
		require.Len(t, hits, 1)
		assert.Contains(t, hits[0].Content, match)
	}
}
