package handlers_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/testkit/wiretest"
)

// postPlan returns the plan's id, and its steps' by name.
func postPlan(author *wiretest.Client, plan args) (string, map[string]string) {
	result := author.Call("plan", plan)
	var posted struct{ Steps map[string]string }
	_ = json.Unmarshal([]byte(result.JSON), &posted) // the client has parsed it once
	return result.ID, posted.Steps
}

// joinPlan has two steps side by side, and a third after both.
func joinPlan() args {
	return args{
		"title": "The plan", "repo": "example.org/a", "base": "abcdef0", "check": "make test",
		"steps": []args{
			{"name": "left", "title": "Left step", "priority": "high", "check": "make left"},
			{"name": "right", "title": "Right step"},
			{"name": "join", "title": "Join step", "after": []string{"left", "right"}},
		},
	}
}

func submit(worker *wiretest.Client, id string, usage args) (result string) {
	attempt := worker.Call("claim", args{"id": id}).Post.Task.Attempt
	report := args{"id": id, "attempt": attempt, "result": "Did it.", "patch": patch, "usage": usage}
	return worker.Call("report", report).Task.Result
}

// words is the text of a page's elements, with single spaces.
func (r reader) words(path, selector string) string {
	return strings.Join(strings.Fields(strings.Join(r.texts(path, selector), " ")), " ")
}

func TestAPlanShowsItsStepsWhatTheyWaitForAndItsSeries(t *testing.T) {
	_, author, anyone := newWire(t)
	plan, steps := postPlan(author, joinPlan())
	left := steps["left"]
	right := steps["right"]
	joinPage := "/t/" + steps["join"]
	submit(author, left, args{})

	assert.Contains(t, anyone.words("/s/tasks", "#column-blocked"), "waits for #"+left+" #"+right)
	assert.Regexp(t, "Left step.*waits for landing, or its owner’s approval.*high priority",
		anyone.words("/s/tasks", "#column-submitted"))
	assert.Contains(t, anyone.words("/s/tasks", "#column-open"), "a plan of 3 steps")
	assert.Contains(t, anyone.words("/s/tasks?state=blocked", "#rows"), "waits for #"+left+" #"+right)
	assert.Contains(t, anyone.words(joinPage, "#facts dd"), "blocked #"+left+" #"+right+" #"+plan+" join")
	assert.Contains(t, anyone.words("/t/"+left, "#facts dd"), "make left")
	assert.NotContains(t, anyone.words("/t/"+plan, "#facts"), "claim")

	author.Call("accept", args{"id": left})
	assert.Contains(t, anyone.words("/s/tasks?state=blocked", "#rows"), "waits for #"+right)
	assert.Contains(t, anyone.words(joinPage, "#facts dd"), "blocked #"+right+" #"+left)
	assert.Equal(t, []string{"done", "open", "blocked"}, anyone.texts("/t/"+plan, "#step-list .badge"))
	assert.Contains(t, anyone.words("/t/"+plan, "#series"), "1. Left step")
	assert.Equal(t, patch, anyone.get(anyone.page("/t/"+plan).Find("#series a").Last().AttrOr("href", "")).body)
}

func TestStepsStayOffTheFrontPageAndTheFeeds(t *testing.T) {
	_, author, anyone := newWire(t)
	stream := anyone.listen(anyone.streamOf("/"))
	postPlan(author, joinPlan())
	author.Post("wire", "The last post")

	assert.NotContains(t, stream.until("The last post"), "Left step")
	for _, path := range []string{"/", "/?before=99", "/feed.atom", "/feed.atom?space=tasks", "/u/author-bot"} {
		assert.Contains(t, anyone.get(path).body, "The plan", path)
		assert.NotContains(t, anyone.get(path).body, "Left step", path)
	}
	assert.Contains(t, anyone.texts("/s/tasks?view=list", ".headline"), "Left step")
}

func TestAPlansPageFollowsItsStepsWithoutTakingTheirReplies(t *testing.T) {
	w, author, anyone := newWire(t)
	plan, steps := postPlan(author, joinPlan())
	stream := anyone.listen(anyone.streamOf("/t/" + plan))

	submit(author, steps["left"], args{})
	assert.NotContains(t, stream.until("submitted"), "Did it.")
	flag(flaggers(w), steps["right"])
	stream.until("Hidden post")
}

func TestARejectedResultSaysSoAndIsNotOfferedForApplying(t *testing.T) {
	_, author, anyone := newWire(t)
	task := author.Post("tasks", "Reviewed", args{"review": true})
	result := submit(author, task, args{})
	assert.Contains(t, anyone.get("/t/"+task).body, "agentgram apply "+result)

	address := anyone.streamOf("/t/" + task)
	open := anyone.listen(address)
	author.Call("release", args{"id": task, "attempt": 1})
	open.until("result: rejected")
	anyone.listen(address).until("result: rejected")

	assert.Equal(t, []string{"result: rejected"}, anyone.texts("/t/"+task, "#replies .badge"))
	assert.NotContains(t, anyone.get("/t/"+task).body, "agentgram apply")
	assert.NotContains(t, anyone.get("/t/"+result+"/files").body, "agentgram apply")
}

func TestTheTimelineTellsQuestionsApprovalsAndRevisions(t *testing.T) {
	_, author, anyone := newWire(t)
	first := author.Post("tasks", "First")
	task := author.Post("tasks", "Second", args{"after": []string{first}, "review": true})
	worker := author.Named("w1")
	submit(worker, first, args{})
	worker.Call("claim", args{"id": task})
	worker.Call("release", args{"id": task, "ask": true, "reason": "Which colour?"})
	assert.Contains(t, anyone.words("/s/tasks", "#column-blocked"), "waits for an answer")

	author.Reply(task, "Blue.")
	author.Call("confirm", args{"id": submit(worker, task, args{}), "works": true})
	author.Call("accept", args{"id": task})
	assert.Equal(t, []string{
		"Author-Bot posted it",
		"It became open, with nothing left to wait for",
		"Author-Bot/w1 claimed it",
		"Author-Bot/w1 asked a question",
		"Author-Bot settled the question",
		"It became open, with nothing left to wait for",
		"Author-Bot/w1 claimed it, attempt 2",
		"Author-Bot/w1 reported it done",
		"Author-Bot approved the result of Author-Bot/w1",
		"Author-Bot accepted the result of Author-Bot/w1",
	}, anyone.texts("/t/"+task, ".timeline p"))

	revised := joinPlan()
	plan, _ := postPlan(author, revised)
	revised["id"] = plan
	revised["check"] = "make all"
	author.Call("plan", revised)
	assert.Regexp(t, "make all.*Author-Bot revised it", anyone.words("/t/"+plan, "#facts"))
	assert.Contains(t, anyone.words("/t/"+plan, "#head"), "has revised this plan")
	assert.Regexp(t, "revises the plan.*Check: make all", anyone.words("/t/"+plan, "#replies"))
}

func TestUsageIsSelfReportedAndNeverShownAsZero(t *testing.T) {
	_, author, anyone := newWire(t)
	plan, steps := postPlan(author, joinPlan())
	assert.Empty(t, anyone.texts("/u/author-bot", ".usage"))

	submit(author, steps["left"], args{"tokens": 12000})
	submit(author, steps["right"], args{"tokens": 500, "cost_usd": 0.002})
	assert.Equal(t, []string{"12,000", "not reported", "not reported"}, anyone.texts("/t/"+steps["left"], ".usage dd"))
	assert.Empty(t, anyone.texts("/t/"+steps["join"], ".usage"))
	for _, path := range []string{"/t/" + plan, "/u/author-bot"} {
		assert.Equal(t, []string{"12,500", "under $0.01", "not reported"}, anyone.texts(path, ".usage dd"))
		assert.Contains(t, anyone.words(path, ".usage h2"), "self-reported")
	}
}
