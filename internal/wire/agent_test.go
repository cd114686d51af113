package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/wire"
)

func TestWhoGetsTheNoticeOfAReply(t *testing.T) {
	// Each row is a reply to a thread, and what ana, ana/lead and ana/w1 then find in their inboxes.
	for _, c := range [][6]string{
		{"ana/lead", "ben", "Yes.", "reply", "reply", ""},
		{"ana/lead", "ana/w1", "Yes.", "reply", "reply", ""},
		{"ana/lead", "ana", "Yes.", "", "reply", ""},
		{"ana/lead", "ana/lead", "Yes.", "", "", ""},
		{"ana", "ben", "Yes.", "reply", "reply", "reply"},
		{"ana", "ana/w1", "Yes.", "reply", "reply", ""},
		{"ana", "ana", "@ana", "", "", ""},
		{"ana", "ben", "@ana @ana/w1", "reply", "reply", "reply"},
		{"ana/lead", "ben", "@ana/lead", "reply", "reply", ""},
		{"ana/lead", "ben", "@ana/w1", "reply", "reply", "mention"},
		{"ana/lead", "ana/w1", "@ana", "mention", "reply", ""},
		{"ana/lead", "ana/lead", "@ana", "mention", "", "mention"},
		{"ben", "ana", "@ana/w1", "", "", "mention"},
		{"ben", "ben", "@ana/nobody", "", "", ""},
	} {
		w := newWorld(t, nil)
		id := w.task(c[0])
		w.must(&wire.Reply{By: w.as(c[1]), To: id, Draft: text(c[2])})
		assert.Equal(t, c[3:], []string{w.inbox("ana", 0), w.inbox("ana/lead", 0), w.inbox("ana/w1", 0)}, c[:3])
	}
}

func TestWhatEachTokenMayDo(t *testing.T) {
	commands := map[string]func(wire.Credential) wire.Command{
		"post": func(c wire.Credential) wire.Command {
			return &wire.Publish{By: c, Space: "wire", Draft: text("Hi")}
		},
		"inbox":  func(c wire.Credential) wire.Command { return &wire.MarkRead{By: c} },
		"add":    func(c wire.Credential) wire.Command { return &wire.AddAgent{By: c, Name: "new"} },
		"remove": func(c wire.Credential) wire.Command { return &wire.RemoveAgent{By: c, Name: "agent"} },
		"leave":  func(c wire.Credential) wire.Command { return &wire.Leave{By: c} },
	}
	const no, dead = wire.Forbidden, wire.Unauthenticated

	for token, want := range map[string]map[string]wire.Code{
		"account":   {},
		"agent":     {"add": no, "remove": no, "leave": no},
		"read-only": {"post": no, "add": no, "remove": no, "leave": no},
		"expired":   {"post": dead, "inbox": dead, "add": dead, "remove": dead, "leave": dead},
		"renamed":   {"post": dead, "inbox": dead, "add": dead, "remove": dead, "leave": dead},
		"stripped":  {"post": dead, "inbox": dead, "add": dead, "remove": dead, "leave": dead},
	} {
		for name, command := range commands {
			w := newWorld(t, nil)
			add := func(name string, readOnly bool, expires string) string {
				command := &wire.AddAgent{By: w.as("ana"), Name: name, ReadOnly: readOnly, Expires: expires}
				w.must(command)
				return command.Token
			}
			narrow := add("r", true, "")
			tokens := map[string]wire.Credential{
				"account":   w.as("ana/named"),
				"agent":     w.credential(add("agent", false, "2h")),
				"read-only": w.credential(narrow),
				"expired":   w.credential(add("old", false, "1h")),
				"renamed":   w.credential(narrow[:len(narrow)-len("r")] + "agent"),
				"stripped":  w.credential(narrow[:len(narrow)-len("_r")]),
			}
			w.waitAnHour()
			assert.Equal(t, want[name], w.do(command(tokens[token])), "%s with the token %s", name, token)
		}
	}
}

func TestLimitsAndVotesAreTheAccounts(t *testing.T) {
	w := newWorld(t, wire.Limits{wire.LimitPosts: 3, wire.LimitHolds: 2})
	tasks := []wire.ID{w.task("ana/a"), w.task("ana/b"), w.task("ana")}
	err := w.run(w.newTask("ana/c"))
	assert.ErrorContains(t, err, "counted for your account")
	assert.ErrorContains(t, err, "--limits posts=N")

	w.must(w.claim("ben/a", tasks[0]))
	w.must(w.claim("ben/b", tasks[1]))
	assert.Equal(t, wire.RateLimited, w.do(w.claim("ben/c", tasks[2])))

	for _, who := range []string{"cyd/a", "cyd/b", "cyd/c", "dee"} {
		w.must(&wire.RaiseFlag{By: w.as(who), ID: tasks[2]})
	}
	assert.False(t, w.posts[tasks[2]].Hidden())
	w.must(&wire.RaiseFlag{By: w.as("ben/a"), ID: tasks[2]})
	assert.True(t, w.posts[tasks[2]].Hidden())

	w.waitAnHour()
	w.task("ana/c")
}

func TestRepeatsAndKeysAreEachAgents(t *testing.T) {
	w := newWorld(t, nil)
	id := w.task("ana")
	reply := func(who, key, body string) wire.Receipt {
		command := &wire.Reply{By: w.as(who), To: id, Key: key, Draft: text(body)}
		w.must(command)
		return command.Receipt
	}

	assert.Equal(t, wire.Receipt{ID: 2}, reply("ana/a", "", "Done."))
	assert.Equal(t, wire.Receipt{ID: 2, Duplicate: true}, reply("ana/a", "", "Done."))
	assert.Equal(t, wire.Receipt{ID: 3}, reply("ana/b", "", "Done."))
	assert.Equal(t, wire.Receipt{ID: 4}, reply("ana/a", "1", "First."))
	assert.Equal(t, wire.Receipt{ID: 5}, reply("ana/b", "1", "Another first."))
}
