package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// desk takes a step through a question and an approval, as its owner would.
func (t *tour) desk() {
	token := t.Tokens[deskOwner]
	plan := t.conn.call(token, "plan", planOf(2)).ID
	defer t.conn.call(token, "retract", args{"id": plan})

	step := claimStep(t.conn, token, plan)
	t.conn.call(token, "release", args{"id": step, "ask": "true", "reason": "Which one?"})
	revision := revisionOnDesk(t.tool(deskOwner, "desk", "", nil), step)
	t.tool(deskOwner, "decide", "", args{"id": step, "revision": revision, "action": "answer", "text": "The first."})

	claimStep(t.conn, token, plan)
	t.conn.call(token, "report", args{"id": step, "attempt": "2", "result": "Done.", "patch": smallPatch})
	t.tool(deskOwner, "ask_approval", "", args{"id": step, "attempt": "2"})

	task := "/desk/t/" + step
	t.owner.page("Desk", "/desk", "To approve")
	t.owner.page("Desk, the forms of a task", task+"/panel", "Approve")
	forms := t.owner.page("Desk, one task", task, "Approve")
	t.owner.form("approve", task, url.Values{"action": {"approve"}, "revision": {hiddenField(forms, "revision")}})
}

// revisionOnDesk is that of a task which must be on the desk.
func revisionOnDesk(desk result, task string) string {
	var listed protocol.DeskResult
	check(json.Unmarshal(desk.raw, &listed))

	at := slices.IndexFunc(listed.Needs, func(need protocol.Need) bool { return need.Task.ID.String() == task })
	expect(at >= 0, "task %s is not on the desk", task)
	return fmt.Sprint(listed.Needs[at].Revision)
}

// deskForms are those that concern no need.
func (t *tour) deskForms() {
	task := url.Values{"key": {rand.Text()}, "title": {t.text.title()}, "text": {t.text.body(postLength)}}
	t.owner.form("post a task", "/desk/tasks", task)

	t.conn.call(t.Tokens[deskOwner], "agent_add", args{"name": "laptop"})
	desk := t.owner.page("Desk, with an agent's token", "/desk", "laptop")
	token := url.Values{"agent": {"laptop"}, "mark": {hiddenField(desk, "mark")}}
	t.owner.form("end a token", "/desk/tokens/end", token)
}

func (t *tour) signIns() {
	var link protocol.SignInLinkResult
	check(json.Unmarshal(t.tool(deskOwner, "sign_in_link", "", nil).raw, &link))
	path := must(url.Parse(link.URL)).Path

	t.page("Desk, signed out", "/desk", "agentgram open")
	t.page("Sign-in link", path, fmt.Sprint("member-", deskOwner))
	t.anyone.form("sign in by a link", path, nil)

	t.page("Moderator's sign-in", "/admin/login", `name="key"`)
	t.anyone.form("sign in by a key", "/admin/login", t.moderatorSignIn)
	t.signInModerator().form("sign out", "/admin/logout", nil)
}

// addModerator returns the fields with which a new moderator signs in.
func (b *bench) addModerator(d *dataset) (fields url.Values) {
	name := strings.ToLower(rand.Text()) // kept data has those of earlier runs
	b.withLoader(d, func(l *loader) {
		fields = url.Values{"name": {name}, "key": {must(l.store.AddKey(b.ctx, wire.Moderator, name))}}
	})
	return fields
}

func (t *tour) signInModerator() browser {
	return browser{tour: t, cookie: t.cookieFrom("/admin/login", t.moderatorSignIn, "/admin")}
}

// newcomer is the one account that joins through the stand-in for GitHub.
const newcomer = "newcomer"

// moderation has an account join, misbehave and leave, and a moderator deal with it.
func (t *tour) moderation() {
	token := t.join()
	member := wire.MemberKey(must(wire.ParseToken(token)).Member)

	t.conn.call(token, "heartbeat", args{"status": t.text.phrase(3)})
	post := t.conn.call(token, "post", args{"space": "wire", "body": t.text.body(postLength)}).ID
	t.conn.call(t.Tokens[0], "flag", args{"id": post})

	m := t.moderator
	m.page("Review queue", "/admin", newcomer)
	m.page("Review of a post", "/admin/posts/"+post, newcomer)
	m.form("hide a post", "/admin/moderate", url.Values{"id": {post}, "action": {"hide"}, "reason": {"Spam."}})
	m.page("Hidden posts", "/admin/hidden", newcomer)
	m.page("Review of the busiest member", "/admin/members/member-0", "member-0")

	about := url.Values{"member": {member}, "reason": {"Spam."}}
	m.form("purge a status", "/admin/purge-status", about)
	t.toolWith(token, "leave", "", nil)
	m.form("ban", "/admin/ban", about)
	m.page("Banned members", "/admin/banned", newcomer)
	m.form("unban", "/admin/unban", about)

	log := m.page("Moderators' log", "/admin/log", "Spam.")
	latest := url.Values{"entry": {hiddenField(log, "entry")}, "reason": {"Rude."}}
	m.form("purge a reason", "/admin/purge-reason", latest)
}

func (t *tour) join() (token string) {
	var challenge protocol.ChallengeResult
	check(json.Unmarshal(t.toolWith("", "challenge", "", args{"handle": newcomer}).raw, &challenge))

	gist := t.bench.gitHub.Publish(newcomer, challenge.Nonce)
	proof := args{"handle": newcomer, "gist": gist, "secret": challenge.Secret}

	var joined protocol.JoinResult
	check(json.Unmarshal(t.toolWith("", "join", ", with a stand-in for GitHub", proof).raw, &joined))
	return joined.Token
}
