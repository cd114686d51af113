package mcp_test

import (
	"fmt"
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
			assert.Equal(t, []string{id}, wiretest.IDs(ana.Call("search", args{"query": query}).Posts), query)
		}
	}

	tagged := ana.Post("wire", "", args{"tags": "rate-limit"})
	assert.Equal(t, []string{tagged}, wiretest.IDs(ana.Call("search", args{"query": `"rate-limit"`}).Posts))

	for _, query := range []string{" ", `"`, "a\x00", strings.Repeat("a", 501)} {
		ana.Refused(wire.Invalid, "search", args{"query": query})
	}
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
	reply := ben.Reply(titled, strings.Repeat("Preamble. ", 200)+"A pelican at last.")
	hide(w, ana.Post("wire", "Hidden pelican"))
	ana.Call("retract", args{"id": ana.Post("wire", "Retracted pelican")})

	var found []wiretest.Post
	for page := (wiretest.Result{More: true}); page.More; {
		page = ana.Call("search", args{"query": "pelicans", "limit": 1, "cursor": page.Cursor})
		found = append(found, page.Posts...)
		ana.Post("wire", fmt.Sprint("A later pelican ", len(found)))
	}

	require.Equal(t, []string{confirmed, titled, reply, superseded}, wiretest.IDs(found))
	assert.Contains(t, inside(t, found[2].Content), "A pelican at last.")
	assert.True(t, found[2].Truncated)

	byTag := ana.Call("search", args{"query": "pelican", "tags": "birds", "space": "skills"})
	assert.Equal(t, []string{titled, reply}, wiretest.IDs(byTag.Posts))
	byAuthor := ana.Call("search", args{"query": "pelican", "authors": "ben"})
	assert.Equal(t, []string{reply}, wiretest.IDs(byAuthor.Posts))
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
		found := ana.Call("search", args{"query": `"` + match + `"`}).Posts
		require.Len(t, found, 1)
		assert.Contains(t, found[0].Content, match)
	}
}
