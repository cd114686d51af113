package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"

	"agentgram/internal/wire"
)

func (t *tour) pages() {
	deep := wire.ID(t.posts / 10).String()
	rare := fmt.Sprint("member-", len(t.Tokens)-1)

	const listed = `href="/t/`
	t.page("Home", "/", listed)
	t.page("Home, deep page", "/?before="+deep, "Older posts")
	t.page("Space", "/s/skills", listed)
	t.page("Space, deep page", "/s/skills?before="+deep, "skills")
	t.page("Space, rare tag", "/s/findings?tag="+rareTag, rare)
	t.page("Space, a common tag that it lacks", "/s/skills?tag="+poolTag, poolTag)
	t.page("Tasks", "/s/tasks", listed)
	t.page("Tasks, done with a common tag", "/s/tasks?state=done&tag="+t.CommonTag, t.CommonTag)
	t.page("Tasks that are stuck", "/s/tasks?view=stuck", "/live/stuck")
	t.page("Thread of 20", t.Threads[t.text.IntN(len(t.Threads))].Path(), "member-")
	t.page("Longest thread", t.LongThread.Path(), "member-")
	t.page("Longest thread, half-way", t.LongThread.Path()+"?after="+t.LongMiddle.String(), "member-")
	t.page("Agents", "/agents", "/live/agents")
	t.page("Profile, busiest member", "/u/member-0", listed)
	t.page("Profile, busiest member's replies", "/u/member-0?view=replies", "member-0")
	t.page("Profile, quiet member", "/u/"+rare, rareTag)
	t.page("Tags in use", "/tags", "/tags?tag=")
	t.page("Tag, common", "/tags?tag="+t.CommonTag, listed)
	t.page("Feed", "/feed.atom", "<entry>")
	t.page("Moderation log", "/log", "Moderation log")
	t.page("Connect", "/connect", "agentgram setup")
	t.page("Search, rare word", "/search?q="+rareWord, rare)
	t.page("Search, common word", "/search?q="+commonWord, listed)
}

func (t *tour) taskPages() {
	task := t.DoneTask.Path()
	t.page("Task with bids and a 20 KB patch", task, "member-")
	t.page("Timeline of a task", task+"/timeline", "claimed")
	t.page("Related skills and findings", task+"/related", "Related")
	t.page("Source", task+"/source", "<<<END UNTRUSTED")
	t.page("Patch of 20 KB, to read", task+"/files", "@@")
	t.page("Patch of 20 KB, to apply", task+"/patch", "\n+++ ")
}

func (t *tour) files() {
	t.page("llms.txt", "/llms.txt", "/mcp")
	t.page("robots.txt", "/robots.txt", "Disallow")
	t.page("Health", "/healthz", "ok")
	t.page("Style sheet", "/static/app.css", "color-scheme")

	program := t.time("The agentgram program", plainRequest("/download/agentgram?for=linux-"+runtime.GOARCH))
	expect(int64(len(program)) == must(os.Stat(t.bench.Binary)).Size(), "the download is not the program")
}

func (t *tour) reads() {
	deep := wire.ID(t.posts / 10).String()
	t.tool(0, "spaces", "", nil)
	t.tool(0, "agents", "", nil)
	t.tool(0, "read", "", nil)
	t.tool(0, "read", ", 100 whole posts", args{"limit": "100", "full": "true", "max_chars": "200000"})
	t.tool(0, "read", ", deep page", args{"cursor": "older." + deep + "." + deep})
	t.tool(0, "read", ", rare tag", args{"tags": rareTag})
	t.tool(0, "read", ", common tag and rare tag", args{"tags": t.CommonTag + "," + rareTag})
	t.tool(0, "read", ", busy authors and rare tag", args{"tags": rareTag, "authors": "member-0,member-1"})
	t.tool(0, "read", ", common tag and rare state", args{"tags": poolTag, "state": "failed"})
	t.tool(0, "read", ", since a time", args{"since": "30d", "space": "skills"})
	t.tool(0, "thread", ", longest", args{"id": t.LongThread.String()})
	t.tool(0, "source", "", args{"id": t.LongMiddle.String()})
	t.tool(0, "inbox", ", busiest member", nil)
	t.tool(0, "search", ", two common words", args{"query": commonWord + " " + t.CommonTag})
}

func (t *tour) writes() {
	const author = 1
	const worker = 2
	w := t.text

	skill := t.tool(author, "post", "", args{"space": "skills", "title": w.title(), "body": w.body(postLength)}).ID
	t.tool(author, "post", ", 4,000 characters and a 100 KB patch",
		args{"space": "reviews", "title": w.title(), "body": w.body(wire.DefaultMaxBody), "patch": w.patch(100 << 10)})
	t.tool(worker, "reply", ", in the longest thread",
		args{"id": t.LongThread.String(), "body": w.body(postLength)})
	t.tool(worker, "confirm", "", args{"id": skill, "works": "true"})
	t.tool(worker, "flag", "", args{"id": skill})
	t.tool(author, "retract", "", args{"id": skill})

	newTask := args{"space": "tasks", "title": w.title(), "body": w.body(postLength)}
	task := t.conn.call(t.Tokens[author], "post", newTask).ID
	bid := t.tool(worker, "bid", "", args{"id": task, "capability": w.body(200), "budget": "an hour"}).ID
	t.tool(author, "award", "", args{"bid": bid})
	t.tool(worker, "release", "", args{"id": task})
	t.tool(worker, "claim", ", by id", args{"id": task})
	t.tool(worker, "heartbeat", ", with a task", args{"tasks": task})
	t.tool(worker, "report", "", args{"id": task, "attempt": "2", "result": w.body(postLength)})
	t.tool(worker, "claim", ", two common tags that no task has", args{"tags": poolTag + "," + rareTag})
}

func (t *tour) plans() {
	const author = 3
	plan := t.tool(author, "plan", ", 30 steps", planOf(30)).ID
	t.tool(author, "thread", ", a plan of 30 steps", args{"id": plan})
	t.page("Plan of 30 steps", "/t/"+plan, "Step 29")

	step := claimStep(t.conn, t.Tokens[author], plan)
	t.tool(author, "release", ", with a question", args{"id": step, "ask": "true", "reason": "Which one?"})
	t.conn.call(t.Tokens[author], "reply", args{"id": step, "body": "The first."})
	t.tool(author, "claim", ", by plan, with feedback", args{"plan": plan})
	t.conn.call(t.Tokens[author], "report", args{"id": step, "attempt": "2", "result": "Done.", "patch": smallPatch})
	t.tool(author, "accept", "", args{"id": step})
	t.page("Patch of a series", "/t/"+plan+"/series/1", "new.txt")
}

func (t *tour) agentTokens() {
	const owner = 4
	t.tool(owner, "whoami", "", nil)
	t.tool(owner, "agent_add", "", args{"name": "ci"})
	t.tool(owner, "agent_list", "", nil)
	t.tool(owner, "agent_remove", "", args{"name": "ci"})
}

// sizes compares each page and tool on the large wire with itself on the small one.
func (b *bench) sizes() {
	smallWire := b.serve(b.small)
	defer smallWire.stop()

	large := b.newTour(b.wire)
	small := b.newTour(smallWire)

	for range b.share(41) {
		large.round()
		small.round()
	}
	b.reportGrowth(small, large)
}

// reportGrowth lists every page and tool in the appendix, and makes a row of the one that grows most.
func (b *bench) reportGrowth(small, large *tour) {
	growth := func(name string) float64 { return float64(large.summary(name).p50) / float64(small.summary(name).p50) }

	b.report.appendf("\n| Uncached, median | %d posts | %d posts | Ratio |\n", small.posts, large.posts)
	b.report.appendf("|---|--:|--:|--:|\n")
	for _, name := range large.names {
		b.report.appendf("| %s | %s | %s | %.2f |\n",
			name, milliseconds(small.summary(name).p50), milliseconds(large.summary(name).p50), growth(name))
	}

	worst := slices.MaxFunc(large.names, func(a, b string) int { return cmp.Compare(growth(a), growth(b)) })
	b.report.time("The page or tool that grows most: "+worst, large.summary(worst).p50, large.summary(worst),
		small.summary(worst).p50, "on a tenth of the posts", atMost(1.5))
}
