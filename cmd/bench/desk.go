package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// desk times an owner's desk beside thread pages that no cache has. It is never cached itself.
func (b *bench) desk() {
	c := b.wire.connect()
	defer c.Close()

	token := b.wire.Tokens[len(b.wire.Tokens)-2] // the last member's inbox must stay empty
	plan := postBusyPlan(c, token)
	defer c.call(token, "retract", args{"id": plan})

	request := []byte("GET /desk HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n" +
		"Cookie: " + b.wire.signIn(c, token) + "\r\n\r\n")
	cold := b.coldThreads()
	rounds := b.alternate(
		func() sample { return b.drive(1, repeating(request, expectPages("To approve")), b.wire.process) },
		func() sample { return b.drive(1, cold(), b.wire.process) },
	)

	b.report.time("`/desk` with a plan of 200 steps, 18 of which need their owner", rounds[0].p50, rounds[0],
		rounds[1].p50, "an uncached thread page", atMost(10))
}

// postBusyPlan posts a plan of 200 steps. Of those, 9 wait for approval, 9 have a question, and 3 are held.
// That nearly fills the page, and with more the desk would not look for stuck tasks.
func postBusyPlan(c *conn, token string) string {
	steps := make([]protocol.PlanStep, 200)
	for i := range steps {
		steps[i] = protocol.PlanStep{Name: fmt.Sprint("step-", i), Title: fmt.Sprint("Step ", i)}
	}
	given := planOf(0)
	given["steps"] = string(protocol.Encode(steps))
	given["approve"] = "true"
	plan := c.call(token, "plan", given).ID

	words := strings.Repeat("Some words about the work. ", 12)
	for range 9 {
		c.call(token, "report", args{"id": claimStep(c, token, plan), "result": words, "patch": smallPatch})
		c.call(token, "release", args{"id": claimStep(c, token, plan), "reason": words, "ask": "true"})
	}
	for range 3 {
		claimStep(c, token, plan)
	}
	return plan
}

// signIn returns an owner's cookie.
func (i *instance) signIn(c *conn, token string) string {
	var link protocol.SignInLinkResult
	check(json.Unmarshal(c.call(token, "sign_in_link", args{}).raw, &link))
	return i.cookieFrom(must(url.Parse(link.URL)).Path, nil, wire.DeskPath)
}

// cookieFrom sends a sign-in form, which must lead to a page.
func (i *instance) cookieFrom(path string, fields url.Values, leadsTo string) string {
	browser := http.Client{
		Timeout:       time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer browser.CloseIdleConnections()
	response, err := browser.PostForm("http://"+i.address+path, fields)
	check(err)
	defer response.Body.Close()

	expect(response.Header.Get("Location") == leadsTo, "the sign-in answered %s", response.Status)
	cookie, _, _ := strings.Cut(response.Header.Get("Set-Cookie"), ";")
	return cookie
}
