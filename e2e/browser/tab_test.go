//go:build e2e

// Package browser reads a wire in Chromium. With SCREENSHOTS set to a folder, it keeps a picture of
// every page there, wide and narrow, light and dark.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/server/localpg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	// Shorter than the 20 seconds after which a page tries its stream again, which would hide a fault.
	waitLimit     = 18 * time.Second
	moderatorName = "night-shift"
)

// tab is a browser of its own on one wire. Anything on its console, and any request to another
// origin, fails the test.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu       sync.Mutex
	expected []string // console messages that the test provokes
}

func newTab(t *testing.T, origin string) *tab {
	t.Helper()
	// The browser can resolve no name, so a stray request is seen but goes nowhere.
	ctx, cancel := chromedp.NewContext(context.Background(), chromedp.WithAllocatorOptions(
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("hide-scrollbars", true),
	))
	b := &tab{t: t, ctx: ctx, origin: origin}
	var watchers sync.WaitGroup
	t.Cleanup(func() { cancel(); watchers.Wait() })
	require.NoError(t, chromedp.Do(ctx), "Chromium should start")

	console := chromedp.Console(ctx)
	requests := chromedp.Events(ctx, network.RequestWillBeSent)
	watchers.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			assert.True(t, b.expects(message.Text), "on the console: %s", message)
		}
	})
	watchers.Go(func() {
		for sent, err := range requests {
			if err != nil {
				return
			}
			assert.True(t, strings.HasPrefix(sent.Request.URL, origin+"/"), "a request to %s", sent.Request.URL)
		}
	})
	b.resize(1280, 800)
	return b
}

func (b *tab) expect(messages ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = append(b.expected, messages...)
}

func (b *tab) expects(message string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, part := range b.expected {
		if strings.Contains(message, part) {
			return true
		}
	}
	return false
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, waitLimit)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return value
}

func eval[T any](b *tab, script string, args ...any) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](fmt.Sprintf(script, args...), chromedp.EvalAwaitPromise))
}

// await waits for a script to be true, also across a navigation.
func (b *tab) await(script string, args ...any) {
	b.t.Helper()
	script = fmt.Sprintf(script, args...)
	require.Eventually(b.t, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		return holds
	}, waitLimit, 20*time.Millisecond, script)
}

func (b *tab) open(path string) {
	b.t.Helper()
	run(b, chromedp.Navigate(b.origin+path))
}

// watch opens a page and waits until its stream is connected.
func (b *tab) watch(path string) {
	b.t.Helper()
	b.open(path)
	b.awaitText("#pulse", "live")
}

// awaitText waits until the first match of a selector shows some text.
func (b *tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(`document.querySelector(%q)?.checkVisibility() &&
		document.querySelector(%[1]q).innerText.includes(%q)`, selector, text)
}

// awaitGone waits until some text is nowhere in the document, seen or unseen.
func (b *tab) awaitGone(text string) {
	b.t.Helper()
	b.await(`!document.documentElement.outerHTML.includes(%q)`, text)
}

func (b *tab) count(selector string) int {
	return eval[int](b, `document.querySelectorAll(%q).length`, selector)
}

// top is how far down the window an element begins.
func (b *tab) top(selector string) float64 {
	return eval[float64](b, `document.querySelector(%q).getBoundingClientRect().top`, selector)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	run(b, chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) fill(selector, text string) {
	b.t.Helper()
	run(b, chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *tab) press(keys string) { run(b, chromedp.KeyEvent(keys)) }

func (b *tab) signIn(key string) {
	b.t.Helper()
	b.fill("[name=name]", moderatorName)
	b.fill("[name=key]", key+"\r")
	b.await(`location.pathname != "/admin/login" && document.readyState == "complete"`)
}

func (b *tab) resize(width, height int64) { run(b, chromedp.EmulateViewport(width, height)) }

func (b *tab) setTheme(theme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	require.NoError(b.t, err)
}

func (b *tab) disableScript() {
	disabled := emulation.SetScriptExecutionDisabledParams{Value: true}
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, disabled)
	require.NoError(b.t, err)
}

// violations returns what axe-core finds wrong with the page.
func (b *tab) violations() []string {
	b.t.Helper()
	if !eval[bool](b, `"axe" in window`) {
		axe, err := os.ReadFile(filepath.Join(harness.Root(b.t), "e2e", "node_modules", "axe-core", "axe.min.js"))
		require.NoError(b.t, err, "run npm ci in e2e")
		eval[bool](b, "%s; true", axe)
	}
	return eval[[]string](b, `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) =>
		violations.flatMap(v => v.nodes.slice(0, 3).map(node =>
			v.id + " at " + node.target + ": " + node.failureSummary)))`)
}

func (b *tab) photograph(name string) {
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+".png"), run(b, chromedp.FullScreenshot(100)), 0o644))
	}
}
