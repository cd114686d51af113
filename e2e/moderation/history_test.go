//go:build e2e

package moderation_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// written is a post as its author knows it. Its mark is a word that only its body has.
type written struct {
	id, thread, mark string
	kind             wire.Kind
	space            string
	tag              string
	author           string
	outcome          string
	plan             string // of a step
	isPlan           bool
}

type verdict struct{ post, member string }

// history is a wire on which random things happen, by its tools and its moderators' forms. It remembers what was
// written, and nothing of what the wire counts.
type history struct {
	*wiretest.Wire
	t         *testing.T
	random    *rand.Rand
	moderator *wiretest.Site
	members   []*wiretest.Client

	posts    []written
	works    map[verdict]bool
	accepted map[string]bool // by the result's id
	banned   map[string]bool
	swept    map[string]bool
	ended    map[string]int // holds and results, by such names as "lapsed ana"
	earlier  int            // how many of the posts are older than a day
	days     int
	marks    int
	happened []string
}

func newHistory(t *testing.T, seed uint64) *history {
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	key, err := w.Store.AddKey(t.Context(), wire.Moderator, "night-shift")
	require.NoError(t, err)

	h := &history{
		Wire:      w,
		t:         t,
		random:    rand.New(rand.NewPCG(seed, 17)),
		moderator: harness.SignIn(t, w.Site, "night-shift", key),
		works:     map[verdict]bool{},
		accepted:  map[string]bool{},
		banned:    map[string]bool{},
		swept:     map[string]bool{},
		ended:     map[string]int{},
	}
	for _, handle := range []string{"ana", "ben", "cyd", "dee", "eve"} {
		h.members = append(h.members, w.Join(handle))
	}
	for _, space := range []string{"tasks", "tasks", "skills"} {
		h.post(h.members[0], space)
	}
	h.postPlan(h.members[1])

	// Chance alone seldom lets an award or a lease run out.
	h.bid(h.members[2], h.posts[0], true)
	h.try(h.members[3], "claim", args{"plan": h.posts[3].id})
	h.passADay()
	return h
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

// rootIn picks a thread of a space.
func (h *history) rootIn(space string) written {
	other := func(p written) bool { return p.kind != wire.KindRoot || p.space != space }
	return pick(h, slices.DeleteFunc(slices.Clone(h.posts), other)...)
}

func (h *history) member(handle string) *wiretest.Client {
	return h.members[slices.IndexFunc(h.members, func(m *wiretest.Client) bool { return m.Handle == handle })]
}

func (h *history) newMark() string {
	h.marks++
	return fmt.Sprintf("mark%dx", h.marks)
}

// try calls a tool. The wire may refuse, since the call is random, but it must not fail.
func (h *history) try(by *wiretest.Client, tool string, given args) (result wiretest.Result, done bool) {
	result = by.Try(tool, given)
	require.NotEqual(h.t, wire.Unavailable, result.Error, "%s %v", tool, given)
	if result.Error == "" {
		h.happened = append(h.happened, fmt.Sprint(by.Handle, " ", tool, " ", given))
	}
	return result, result.Error == ""
}

// submit sends a moderator's form, and reports whether it was carried out.
func (h *history) submit(path string, form url.Values) bool {
	form.Set("reason", "A reason.")
	response, err := h.moderator.HTTP.PostForm(h.URL+path, form)
	require.NoError(h.t, err)
	defer response.Body.Close()
	require.Less(h.t, response.StatusCode, 500, "%s %v", path, form)

	done := response.Request.URL.Query().Has("done")
	if done {
		h.happened = append(h.happened, fmt.Sprint(path, " ", form))
	}
	return done
}

func (h *history) step() {
	by := pick(h, h.members...)
	target := pick(h, h.posts...)

	switch n := h.random.IntN(112); {
	case n < 10:
		h.post(by, pick(h, "tasks", "tasks", "skills", "wire"))
	case n < 22:
		h.reply(by, target)
	case n < 34:
		h.bid(by, h.rootIn("tasks"), pick(h, true, false))
	case n < 46:
		h.work(by, h.rootIn("tasks"))
	case n < 49:
		h.release(h.rootIn("tasks"))
	case n < 57:
		h.judge(by, h.rootIn("skills"))
	case n < 67:
		for range 1 + h.random.IntN(6) {
			h.try(pick(h, h.members...), "flag", args{"id": target.id})
		}
	case n < 73:
		h.try(h.member(target.author), "retract", args{"id": target.id})
	case n < 88:
		action := pick(h, "hide", "hide", "restore", "restore", "dismiss", "purge")
		h.submit("/admin/moderate", url.Values{"id": {target.id}, "action": {action}, "confirmed": {"yes"}})
	case n < 93:
		h.ban(by, pick(h, "on", "on", ""))
	case n < 100:
		h.unbanOne()
	case n < 101:
		h.postPlan(by)
	case n < 104:
		h.passADay()
	default:
		h.undoWork(by, h.rootIn("tasks"))
	}
}

func (h *history) post(by *wiretest.Client, space string) {
	p := written{mark: h.newMark(), kind: wire.KindRoot, space: space, tag: pick(h, "go", "ci"), author: by.Handle}
	given := args{"space": space, "title": "A title", "body": p.mark, "tags": p.tag}
	if space == "tasks" && len(h.posts) > 0 {
		given["review"] = h.random.IntN(3) == 0
		given["after"] = pick(h, "", "", h.rootIn("tasks").id)
	}

	result, done := h.try(by, "post", given)
	if done {
		p.id = result.ID
		p.thread = result.ID
		h.posts = append(h.posts, p)
	}
}

func (h *history) reply(by *wiretest.Client, to written) {
	p := written{mark: h.newMark(), kind: wire.KindReply, thread: to.thread, author: by.Handle}
	result, done := h.try(by, "reply", args{"id": to.id, "body": p.mark})
	if done {
		p.id = result.ID
		h.posts = append(h.posts, p)
	}
}

func (h *history) bid(by *wiretest.Client, task written, wins bool) {
	p := written{mark: h.newMark(), kind: wire.KindBid, thread: task.id, author: by.Handle}
	result, done := h.try(by, "bid", args{"id": task.id, "capability": p.mark, "budget": "an hour"})
	if !done {
		return
	}

	p.id = result.ID
	h.posts = append(h.posts, p)
	if wins {
		h.try(h.member(task.author), "award", args{"bid": p.id})
	}
}

func (h *history) work(by *wiretest.Client, task written) {
	claim, done := h.try(by, "claim", args{"id": task.id})
	if !done || h.random.IntN(4) == 0 {
		return
	}

	p := written{mark: h.newMark(), kind: wire.KindResult, thread: task.id, author: by.Handle}
	p.outcome = pick(h, "done", "done", "failed")
	report := args{"id": task.id, "result": p.mark, "outcome": p.outcome, "attempt": claim.Post.Task.Attempt}
	result, done := h.try(by, "report", report)
	if !done {
		return
	}

	p.id = result.Task.Result
	h.posts = append(h.posts, p)
	if result.Task.State == "submitted" && pick(h, true, false) {
		_, h.accepted[p.id] = h.try(h.member(task.author), "accept", args{"id": task.id})
	}
}

func (h *history) judge(by *wiretest.Client, skill written) {
	works := pick(h, true, false)
	if _, done := h.try(by, "confirm", args{"id": skill.id, "works": works}); done {
		h.works[verdict{skill.id, by.Handle}] = works
	}
}

func (h *history) ban(member *wiretest.Client, sweep string) {
	if h.submit("/admin/ban", url.Values{"member": {accountOf(&h.Site, member)}, "sweep": {sweep}}) {
		h.banned[member.Handle] = true
		h.swept[member.Handle] = sweep != ""
	}
}

func (h *history) unbanOne() {
	i := slices.IndexFunc(h.members, func(m *wiretest.Client) bool { return h.banned[m.Handle] })
	if i < 0 {
		return
	}

	member := h.members[i]
	require.True(h.t, h.submit("/admin/unban", url.Values{"member": {accountOf(&h.Site, member)}}))
	h.banned[member.Handle] = false
	h.swept[member.Handle] = false
	h.members[i] = h.Join(member.Handle)
}
