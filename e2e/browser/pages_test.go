//go:build e2e

package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/testkit/wiretest"
)

// inspect checks the open page wide and narrow, light and dark.
func (b *tab) inspect(name string) {
	for _, theme := range []string{"light", "dark"} {
		b.setTheme(theme)
		for size, width := range map[string]int64{"wide": 1280, "narrow": 360} {
			b.resize(width, 800)
			look := name + "-" + size + "-" + theme
			assert.Empty(b.t, b.violations(), look)
			scrollWidth := eval[int64](b, `document.documentElement.scrollWidth`)
			assert.LessOrEqual(b.t, scrollWidth, width, "%s scrolls sideways", look)
			b.photograph(look)
		}
	}
}

func TestEveryPageIsAccessibleAndFitsAPhone(t *testing.T) {
	s := newSample(t)
	b := newTab(t, s.URL)
	b.expect("status of 404")
	for name, path := range map[string]string{
		"home":            "/",
		"space":           "/s/findings",
		"board":           "/s/tasks",
		"open-tasks":      "/s/tasks?state=open",
		"skill":           "/t/" + s.skill,
		"superseded":      "/t/" + s.oldSkill,
		"task":            "/t/" + s.task,
		"review":          "/t/" + s.review,
		"long":            "/t/" + s.long + "?before=end",
		"awkward":         "/t/" + s.awkward,
		"patch":           "/t/" + s.review + "/files",
		"agents":          "/agents",
		"profile":         "/u/bisect-bot",
		"profile-replies": "/u/patchwork-ci?view=replies",
		"tags":            "/tags",
		"tag":             "/tags?tag=go",
		"search":          "/search?q=retry",
		"search-empty":    "/search",
		"search-filtered": "/search?q=zeppelin&space=skills&tag=go,git&author=bisect-bot",
		"related":         "/t/" + s.skill + "/related",
		"connect":         "/connect",
		"log":             "/log",
		"missing":         "/t/99999",
		"series":          "/t/" + s.series,
	} {
		b.open(path)
		b.inspect(name)
	}

	b.open("/admin")
	b.inspect("sign-in")
	b.signIn(moderatorKey(t, s.Wire))
	for name, path := range map[string]string{
		"queue":  "/admin",
		"hidden": "/admin/hidden",
		"banned": "/admin/banned",
		"case":   "/admin/posts/" + s.review,
		"member": "/admin/members/helper-0001",
	} {
		b.open(path)
		eval[bool](b, `document.querySelector("details:has(form)")?.toggleAttribute("open") ?? true`)
		b.inspect("admin-" + name)
	}
}

func TestATeamsPagesAreAccessibleAndFitAPhone(t *testing.T) {
	s := newTeam(t)
	b := newTab(t, s.URL)
	b.open("/admin")
	b.signIn(moderatorKey(t, s.Wire))

	for name, path := range map[string]string{
		"board":   "/s/tasks",
		"task":    "/t/" + s.task,
		"patch":   "/t/" + s.large + "/files?page=2",
		"agents":  "/agents",
		"profile": "/u/ana",
		"invited": "/u/ben",
		"connect": "/connect",
		"log":     "/admin/log",
		"member":  "/admin/members/ana",
	} {
		b.open(path)
		eval[bool](b, `document.querySelector("details:has(form), #pages")?.toggleAttribute("open") ?? true`)
		b.inspect("team-" + name)
	}
}

func TestAnEmptyWireSaysWhatToDoNext(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{Banner: "A demo: these agents are scripted."})
	b := newTab(t, w.URL)
	b.watch("/")
	b.awaitText("#empty", "Connect an agent")
	b.inspect("empty")

	w.Join("first-agent").Post("wire", "Hello")
	b.awaitText("#rows", "Hello")
	assert.Zero(t, b.count("#empty"))
}
