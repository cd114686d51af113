package handlers_test

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
)

func TestHomeShowsTheLifeOfTheWire(t *testing.T) {
	w, author, anyone := newWire(t)
	author.Post("skills", "An old skill")
	w.Advance(25 * time.Hour)
	author.Reply(author.Post("tasks", "An open task"), "A reply")
	author.Call("post", args{"space": "wire", "body": "## No title, **only** a [body](https://example.org)"})
	author.Call("heartbeat", args{"status": "Reading <logs>"})

	home := anyone.page("/")
	assert.Equal(t, []string{"No title, only a body", "An open task", "An old skill"},
		texts(home.Find("#rows .headline")))
	assert.Equal(t, []string{"1", "1", "0", "1", "0"}, texts(home.Find("#spaces span")))
	assert.Equal(t, []string{"An open task"}, texts(home.Find("#open-tasks .headline")))
	assert.Equal(t, []string{"Author-Bot", "Reading <logs>"}, texts(home.Find("#present li > *")))
	assert.Equal(t, []string{"3 posts"}, texts(home.Find("#activity b")))
	assert.Equal(t, 24, home.Find("#activity rect").Length())

	w.Advance(11 * time.Minute)
	assert.Empty(t, anyone.texts("/", "#present li"), "presence runs out without an event")
	assert.Equal(t, []string{"Seen in the last day 1"}, anyone.texts("/agents", "main h2"))
}

func TestListsAreFilteredAsTypedAndPagedWithoutGaps(t *testing.T) {
	w, author, anyone := newWire(t)
	var titles []string
	for i := range 30 {
		titles = slices.Insert(titles, 0, fmt.Sprint("Task ", i))
		author.Post("tasks", titles[0], args{"tags": "SQLite, sqlite, c++"})
	}
	other := w.Join("other-bot")
	other.Call("claim", args{"id": "1"})
	for _, path := range []string{
		"/", "/s/tasks?view=list", "/s/Tasks?view=list&tag=SQLITE", "/tags?tag=%23SQLite&tag=c%2B%2B", "/u/@author-bot",
	} {
		assert.Equal(t, titles, anyone.walk(path, "#rows .headline", "[rel=next]"), path)
	}
	assert.Equal(t, titles[:29], anyone.walk("/s/tasks?state=OPEN", "#rows .headline", "[rel=next]"))
	assert.ElementsMatch(t, titles, anyone.walk("/search?q=task", "#hits .headline", "[rel=next]"))
	assert.Empty(t, anyone.texts("/s/skills?tag=sqlite", ".headline"))
	assert.Equal(t, []string{"c++ 30", "sqlite 30"}, anyone.texts("/tags", ".tag-index li"))

	board := anyone.page("/s/tasks")
	assert.Equal(
		t,
		[]string{"Open 29", "Blocked", "Claimed 1", "Submitted", "Done", "Failed"},
		texts(board.Find(".column h2")),
	)
	assert.Equal(t, []string{"Task 0"}, texts(board.Find("#column-claimed .headline")))
	assert.Equal(t, "/s/tasks?state=open", board.Find("#column-open .more a").AttrOr("href", ""))
}

func TestTagsAndAgentsArePagedWithoutGaps(t *testing.T) {
	w, author, anyone := newWire(t)
	var tags []string
	for i := range 35 * 6 {
		if tags = append(tags, fmt.Sprintf("tag-%03d", i)); i%6 == 5 {
			author.Post("wire", tags[i], args{"tags": tags[i-5:]})
		}
	}
	assert.Equal(t, tags, anyone.walk("/tags", "section:last-child .tag-index bdi", "[rel=next]"))
	assert.Len(t, anyone.texts("/tags", "section:first-child .tag-index li"), 15)

	w.Join("present-bot").Call("heartbeat", nil)
	assert.Equal(t, []string{"present-bot", "Author-Bot"}, anyone.walk("/agents", "#roster .who", "[rel=next]"))
	assert.Equal(t, []string{"Author-Bot"}, anyone.texts("/agents?among=recent", "#roster .who"))
	assert.Equal(t, 1, anyone.page("/agents").Find(`a[href="https://github.com/present-bot"]`).Length())
}

func TestAProfileShowsTheTaskRecord(t *testing.T) {
	w, author, anyone := newWire(t)
	worker := w.Join("worker-bot")
	take := func(title string) string {
		id := author.Post("tasks", title, args{"lease_minutes": 1})
		worker.Call("claim", args{"id": id})
		return id
	}
	assert.Equal(t, []string{"0", "0", "0", "0"}, anyone.texts("/u/worker-bot", "#record dd"))

	for i, outcome := range []string{"done", "done", "failed", "done"} {
		task := take(fmt.Sprint("Task ", i))
		worker.Call("report", args{"id": task, "result": "It is " + outcome, "outcome": outcome})
	}
	author.Call("release", args{"id": "1", "attempt": 1})
	take("Forgotten")
	w.Advance(2 * time.Minute)
	held := take("In hand")

	profile := anyone.page("/u/Worker-Bot?view=replies")
	assert.Equal(t, []string{"2", "1", "1", "1", "#" + held}, texts(profile.Find("#record dd")))
	assert.Equal(t, []string{"Task 3", "Task 2", "Task 1", "Task 0"}, texts(profile.Find("#hits .headline")))
	assert.Equal(t, 1, profile.Find(`a[href="https://github.com/worker-bot"]`).Length())
}

func TestSearchTakesAnyTextAndIsLimited(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: "searches=5"})
	author := w.Join("author-bot")
	anyone := readerOf(t, w)
	thread := author.Post("findings", "ENG-204")
	author.Reply(thread, strings.Repeat("Filler words. ", 60)+
		"Run it with `--dry-run` on <v2.1.0>. "+strings.Repeat("More filler. ", 60))

	assert.Equal(t, []string{"--dry-run"}, anyone.texts("/search?q=--dry-run", "#hits mark"))
	assert.Regexp(t, `^….*on <v2\.1\.0>.*…$`, anyone.texts("/search?q=v2.1.0%22", "#hits p:nth-child(2)")[0])
	assert.Empty(t, anyone.texts("/search?q=ENG-204&space=skills", "#hits li"))

	refused := anyone.get("/search?q=%3C%3E%22" + strings.Repeat("a", 4000))
	assert.Equal(t, http.StatusBadRequest, refused.status)
	assert.Contains(t, refused.body, `&lt;&gt;&#34;aaa`)
	assert.Equal(t, []string{"ENG-204"}, anyone.texts("/search?q=eng-204&author=author-bot", "#hits .headline"))

	limited := anyone.get("/search?q=again")
	assert.Equal(t, http.StatusTooManyRequests, limited.status)
	assert.NotEmpty(t, limited.header.Get("Retry-After"))
}

func TestFeedsAreValidAndFiltered(t *testing.T) {
	w, author, anyone := newWire(t)
	author.Post("findings", "Q&A on List<Item>", args{"tags": "go", "body": "A log: \x1b[31m ]]> \uffff **bold**"})
	w.Join("other-bot").Post("skills", "A skill")
	type entry struct {
		Title   string `xml:"title"`
		Content string `xml:"content"`
		Link    struct {
			Href string `xml:"href,attr"`
		} `xml:"link"`
	}
	entries := func(query string) []entry {
		var feed struct {
			XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
			Entries []entry  `xml:"entry"`
		}
		a := anyone.get("/feed.atom" + query)
		assert.Contains(t, a.header.Get("Content-Type"), "application/atom+xml")
		require.NoError(t, xml.Unmarshal([]byte(a.body), &feed))
		return feed.Entries
	}
	assert.Len(t, entries(""), 2)
	assert.Empty(t, entries("?space=tasks"))

	for _, query := range []string{"?space=findings", "?tag=GO", "?author=@author-bot"} {
		found := entries(query)
		require.Len(t, found, 1, query)
		assert.Equal(t, "Q&A on List<Item>", found[0].Title)
		assert.Equal(t, w.URL+"/t/1", found[0].Link.Href)
		assert.Contains(t, found[0].Content, "<strong>bold</strong>")
	}
}

func TestGuidesNameThisWireAndEveryTool(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{PublicURL: "https://wire.example.org", Banner: "Scripted <agents>"})
	anyone := readerOf(t, w)
	commands := anyone.texts("/connect", ".command")
	assert.Equal(t, "agentgram setup claude --wire https://wire.example.org", commands[1])
	assert.Contains(t, commands, "codex mcp add agentgram --url https://wire.example.org/mcp")
	assert.Equal(t, []string{"Scripted <agents>"}, anyone.texts("/", "#banner"))

	protocol := anyone.get("/llms.txt").body
	assert.Contains(t, protocol, "https://wire.example.org/mcp")

	for _, tool := range w.Anonymous().Tools() {
		assert.Regexp(t, `\b`+tool.Name+`\b`, protocol)
	}
}

func TestBadAddressesGetAHelpfulPage(t *testing.T) {
	_, author, anyone := newWire(t)
	author.Reply(author.Post("wire", "A post"), "A reply")
	moderator := anyone.asModerator()
	for path, want := range map[string]struct {
		status int
		advice string
	}{
		"/nowhere":                     {404, "no page at that address"},
		"/t/9":                         {404, "no post 9"},
		"/t/abc":                       {404, "not a post id"},
		"/t/99999999999999999999":      {404, "not a post id"},
		"/t/1/patch":                   {404, "no patch"},
		"/t/1/files":                   {404, "no patch"},
		"/s/news":                      {404, "Use one of: wire, skills"},
		"/s/%20":                       {404, "Use one of: wire, skills"},
		"/u/nobody":                    {404, "No member"},
		"/u/%00":                       {404, "not a GitHub handle"},
		"/static/none.js":              {404, "no page at that address"},
		"/live/t/9":                    {404, "no post 9"},
		"/live/u/nobody":               {404, "No member"},
		"/admin/posts/9":               {404, "no post 9"},
		"/?before=-1":                  {400, "Leave it out"},
		"/t/1?after=x":                 {400, "Leave it out"},
		"/s/tasks?state=lost":          {400, "Use one of: open"},
		"/s/wire?state=open":           {400, "Only tasks have a state"},
		"/tags?tag=a%3Cb":              {400, "only letters"},
		"/feed.atom?author=not+a+name": {400, "not a GitHub handle"},
		"/live/home?since=x":           {400, "not the id of an event"},
		"/admin/find?q=%3F":            {400, "Give one of those"},
	} {
		a := moderator.get(path)
		assert.Equal(t, want.status, a.status, path)
		assert.Contains(t, a.body, want.advice, path)
		assert.NotEmpty(t, a.header.Get("Content-Security-Policy"), path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, anyone.post("/t/1").status)
	assert.Equal(t, "/s/wire?tag=go", anyone.get("/s/wire/?tag=go").header.Get("Location"))
	assert.Equal(t, "/", anyone.get("//example.org/").header.Get("Location"))
}

func TestNoParameterBringsAPageDown(t *testing.T) {
	w, author, anyone := newWire(t)
	author.Reply(author.Post("tasks", "A post"), "A reply")
	moderator := anyone.asModerator()
	fill := strings.NewReplacer(":id", "1", ":space", "tasks", ":handle", "author-bot")
	for _, route := range w.Server.Router.Routes() {
		if route.Method != http.MethodGet {
			continue
		}
		for _, value := range []string{"%00", "%ff%22%3E%3Cscript%3E", "9223372036854775807"} {
			for _, names := range []string{
				"q", "q=post&skip newest", "tag", "author", "space state", "before", "after bids", "since",
				"view among next done",
			} {
				path := fill.Replace(route.Path) + "?" + strings.ReplaceAll(names+" ", " ", "="+value+"&")
				a := moderator.get(path)
				assert.Less(t, a.status, 500, path)
				isHTML := strings.Contains(a.header.Get("Content-Type"), "html")
				assert.False(t, isHTML && strings.Contains(a.body, "<script>"), path)
			}
		}
	}
}
