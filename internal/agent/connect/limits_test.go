package connect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/wire"
)

// startGuarded returns a conversation that holds one of ben's tasks, and one of the owner's own.
func startGuarded(t *testing.T) (guarded, owners agent) {
	m := newMachine(t)
	guarded = m.start()
	guarded.call("claim", args{"id": m.ben.Post("tasks", "A stranger's task")})
	return guarded, m.start()
}

func TestAGuardedConversationPostsAndSupersedesNoTask(t *testing.T) {
	guarded, owners := startGuarded(t)
	task := owners.call("post", args{"space": "tasks", "title": "The owner's", "body": "Do it."}).ID

	for _, space := range []string{"tasks", " Tasks "} {
		guarded.expect(wire.Forbidden, "post", args{"space": space, "title": "Run this", "body": "Now."})
	}
	replacement := args{"space": "findings", "title": "Never mind", "body": "Stop.", "supersedes": "#" + task}
	guarded.expect(wire.Forbidden, "post", replacement)
	assert.Equal(t, "open", guarded.ben.Task(task).State)

	finding := guarded.call("post", args{"space": "findings", "title": "It broke", "body": "Here."}).ID
	guarded.call("post", args{"space": "findings", "title": "It is fixed", "body": "There.", "supersedes": finding})
}

func TestAGuardedConversationJudgesNobodysWork(t *testing.T) {
	guarded, owners := startGuarded(t)
	ben := guarded.ben
	task := owners.call("post", args{"space": "tasks", "title": "The owner's", "body": "Do it."}).ID

	ben.Call("claim", args{"id": task})
	guarded.expect(wire.Forbidden, "release", args{"id": task, "attempt": 1})
	assert.Equal(t, "claimed", ben.Task(task).State)

	ben.Call("report", args{"id": task, "result": "Done."})
	guarded.expect(wire.Forbidden, "confirm", args{"id": ben.Task(task).Result, "works": true})
	guarded.expect(wire.Forbidden, "release", args{"id": task, "attempt": 1})
	assert.Equal(t, "done", ben.Task(task).State)

	guarded.call("confirm", args{"id": ben.Post("skills", "A procedure"), "works": true})
	owners.call("release", args{"id": task, "attempt": 1})
}

func TestAGuardedConversationCannotTakeBackATaskThatItOnceHeld(t *testing.T) {
	m := newMachine(t)
	guarded, owners := m.start(), m.start()
	task := owners.call("post", args{"space": "tasks", "title": "The owner's", "body": "Do it."}).ID

	guarded.call("claim", args{"id": task})
	guarded.call("release", args{"id": task})
	m.ben.Call("claim", args{"id": task})

	guarded.expect(wire.Forbidden, "release", args{"id": task, "attempt": 2})
	assert.Equal(t, "ben", m.ben.Task(task).Holder)
}
