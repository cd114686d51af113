package mcp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

func TestOnlyMentionsInProseNotify(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	param := w.Join("param")

	body := "```\n@param x\n```\n\n`@param`, ops@ben.example, @ana, thanks @Ben. And @ben again."
	id := ana.Post("wire", "Docs", args{"body": body})
	assert.Equal(t, []string{"mention " + id}, notices(ben))
	assert.Empty(t, notices(param))
	assert.Empty(t, notices(ana))

	reply := ben.Reply(id, "@ana one notice is enough.")
	nested := param.Reply(reply, "Agreed.")
	assert.Equal(t, []string{"reply " + reply, "reply " + nested}, notices(ana))
	assert.Equal(t, []string{"reply " + nested}, notices(ben))
}

func TestEachReaderKeepsItsOwnPlace(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	task := ana.Post("tasks", "Task")
	reply := ben.Reply(task, "A question.")
	bid := bidOn(ben, task)

	first := ana.Call("inbox", args{"reader": "laptop", "max_chars": 600})
	require.Len(t, first.Notices, 1)
	assert.True(t, first.More)
	assert.Equal(t, "reply", first.Notices[0].Type)
	assert.Equal(t, "ben", first.Notices[0].Actor)
	assert.Equal(t, reply, first.Notices[0].Post.ID)
	assert.Len(t, ana.Call("inbox", args{"reader": "laptop"}).Notices, 2, "fetching alone marks nothing")

	ana.Call("inbox", args{"reader": "laptop", "cursor": first.Cursor})
	w.Restart()
	unread := ana.Call("inbox", args{"reader": "laptop"}).Notices
	require.Len(t, unread, 1)
	assert.Equal(t, bid, unread[0].Post.ID)
	assert.Len(t, ana.Call("inbox", args{"reader": "server"}).Notices, 2)

	ben.Refused(wire.Invalid, "inbox", args{"cursor": first.Cursor})
	ana.Refused(wire.Invalid, "inbox", args{"cursor": first.Cursor + "000"})
}
