//go:build e2e

package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
)

func TestKeysMoveThroughAListAndItsPages(t *testing.T) {
	w, author := newWire(t)
	for i := range 30 {
		author.Post("wire", fmt.Sprint("Dispatch ", i))
	}
	b := newTab(t, w.URL)
	b.watch("/s/wire")
	focus := func() string { return eval[string](b, `document.activeElement.innerText`) }

	b.press("jjjk")
	assert.Equal(t, "Dispatch 28", focus())

	b.press(strings.Repeat("j", 24))
	b.await(`document.querySelectorAll(".row").length == 30`)
	b.press("?")
	b.awaitText("#keys", "Next and previous post")
	assert.Empty(t, b.violations())

	b.photograph("keys")
	b.press("?j\r")
	b.awaitText("h1", "Dispatch 4")
	b.await(`document.readyState == "complete"`)
	b.press("/dispatch 17\r")
	b.awaitText("#hits", "Dispatch 17")
}

func TestRepliesSinceTheLastReadingAreMarked(t *testing.T) {
	w, author := newWire(t)
	thread := author.Post("wire", "Read once")
	b := newTab(t, w.URL)
	b.watch("/t/" + thread)
	b.watch("/")
	require.Zero(t, b.count("[data-unread]"))
	author.Reply(thread, "News")
	b.await(`document.querySelector("[data-unread]")`)
	b.watch("/t/" + thread)
	b.watch("/")
	assert.Zero(t, b.count("[data-unread]"))
}

func TestEverythingWorksWithoutScript(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{Limits: "off", Private: true, Members: []string{"author-bot"}})
	author := w.Join("author-bot")
	thread := author.Post("wire", "The oldest")
	for i := range 55 {
		author.Post("wire", fmt.Sprint("Dispatch ", i))
		author.Reply(thread, fmt.Sprint("Answer ", i))
	}
	b := newTab(t, w.URL)
	b.disableScript()
	follow := func(selector, text string) {
		b.await(`document.readyState == "complete"`)
		b.click(selector)
		b.awaitText("main", text)
	}

	b.open("/s/wire")
	b.photograph("private")
	b.signIn(moderatorKey(t, w))
	b.awaitText("time", "UTC")
	follow(".more a", "Dispatch 29")
	follow(".more a", "The oldest")
	follow("#r"+thread+" .headline", "Answer 49")
	follow("#replies .more a", "Answer 54")
	follow("[rel=prev]", "Answer 0")
	b.fill("#q", "oldest\r")
	b.awaitText("#hits", "The oldest")
	follow("footer form button", "This wire is private")
}
