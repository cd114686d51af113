//go:build e2e && linux

package wire_test

import (
	"encoding/json"
	"fmt"
	"strings"

	"agentgram/internal/wire"
)

// flood is one kind of misuse by one address.
type flood struct {
	name    string
	request func(i int) string
	answer  string // shows that the request reaches what it is meant to
	unread  bool
}

func floods(thread, token string) []flood {
	// It differs for each i, so that no cache helps.
	largest := func(i int) string {
		maxChars := 200_000 - i%50_000
		return rawCall(i, "read", args{"space": "findings", "full": true, "limit": 100, "max_chars": maxChars})
	}
	batch := func(i int) string {
		calls := make([]string, 200)
		for n := range calls {
			calls[n] = largest(i*len(calls) + n)
		}
		return rawPost("[" + strings.Join(calls, ",") + "]")
	}
	result := func(i int) string { return rawPost(largest(i)) }
	page := func(i int) string { return rawGet(fmt.Sprintf("/t/%s?n=%d", thread, i)) }
	call := func(tool string, arguments func(i int) args) func(int) string {
		return func(i int) string { return rawPost(rawCall(1, tool, arguments(i))) }
	}
	always := func(request string) func(int) string { return func(int) string { return request } }
	manyValues := rawPost(rawCall(1, "read", args{"tags": make([]struct{}, 170_000)}))
	padding := strings.Repeat("x", 500_000)
	paddedWait := rawPost(rawCall(1, "read", args{"space": "skills", "wait_seconds": 2, "_padding": padding}))
	badToken := rawPost(rawCall(1, "post", args{
		"token": wire.NewToken(wire.Actor{Member: 1}), "space": "reviews", "title": "Large", "body": "A patch.",
		"patch": "--- a/x\n+++ b/x\n@@ -0,0 +1,40000 @@\n" + strings.Repeat("+&\n", 40_000),
	}))

	stream := func(i int) string { return rawGet(fmt.Sprintf("/live/t/%s?since=%d", thread, i%50)) }
	search := call("search", func(i int) args {
		return args{"query": "pelican", "limit": 100, "max_chars": 200_000 - i}
	})
	challenge := call("challenge", func(i int) args { return args{"handle": fmt.Sprint("stranger-", i)} })
	bodies := worstMarkdown()
	markdown := call("post", func(i int) args {
		body := wire.FirstChars(bodies[i%len(bodies)], 4000)
		return args{"token": token, "space": "wire", "title": fmt.Sprint(i), "body": body}
	})

	return []flood{
		{"idle connections", always(""), "", true},
		{"unfinished bodies", always(manyValues[:len(manyValues)-1]), "", true},
		{"unread results", result, "Pelican 99", true},
		{"unread batches", batch, "Send the rest", true},
		{"unread pages", page, "Pelican 99", true},
		{"unread streams", stream, "data: ", true},
		{"largest results", result, "Pelican 99", false},
		{"largest pages", page, "Pelican 99", false},
		{"largest bodies", always(manyValues), "invalid", false},
		{"waits with large bodies", always(paddedWait), "cursor", false},
		{"searches", search, "Pelican 99", false},
		{"challenges", challenge, "nonce", false},
		{"bad tokens with large patches", always(badToken), "unauthenticated", false},
		{"the worst Markdown", markdown, "/t/", false},
	}
}

func worstMarkdown() []string {
	bodies := []string{strings.Repeat("a|", 500) + "\n" + strings.Repeat("-|", 500) + "\n" + strings.Repeat("x\n", 998)}
	for _, piece := range []string{
		"[", "[a](", "![[", "*a **", "> ", "- ", "<a ", "`a``", "a@b.", "www.a", "~~a", "[a]: <\n",
	} {
		bodies = append(bodies, strings.Repeat(piece, 4000))
	}
	for _, language := range strings.Fields("bash c java javascript json python rust sql toml typescript yaml") {
		for _, piece := range []string{"a ", `"\`, "/*(", "a\n\n", " "} {
			bodies = append(bodies, "```"+language+"\n"+strings.Repeat(piece, 3900/len(piece))+"!\n```")
		}
	}
	return bodies
}

func rawGet(path string) string {
	return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
}

func rawPost(body string) string {
	return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"+
		"Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"+
		"Content-Length: %d\r\n\r\n%s", len(body), body)
}

func rawCall(id int, tool string, arguments args) string {
	encoded, _ := json.Marshal(arguments)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`,
		id, tool, encoded)
}
