//go:build e2e

package browser

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"

	"agentgram/e2e/harness"
	"agentgram/internal/wire"
)

// firefox is one tab of Firefox, driven over WebDriver BiDi. An uncaught error in a page fails the test.
type firefox struct {
	t      *testing.T
	origin string
	socket *websocket.Conn
	tab    string
	sent   int
}

// firefoxPrefs send whatever is not for loopback to a proxy of the test's, which refuses it.
const firefoxPrefs = `
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", %[1]s);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", %[1]s);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.proxy.failover_direct", false);
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
`

func newFirefox(t *testing.T, origin string) *firefox {
	deadEnd := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(deadEnd.Close)
	proxy, err := url.Parse(deadEnd.URL)
	require.NoError(t, err)

	profile := t.TempDir()
	prefs := fmt.Appendf(nil, firefoxPrefs, proxy.Port())
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), prefs, 0o600))

	command := exec.Command("firefox-esr", "--headless", "--no-remote", "--profile", profile,
		"--remote-debugging-port", "0", "--remote-allow-origins", origin)
	command.Env = []string{"HOME=" + profile, "PATH=" + os.Getenv("PATH")}
	process := harness.Start(t, command)

	socket, err := websocket.Dial(process.Await(`BiDi listening on (ws://\S+)\n`)+"/session", "", origin)
	require.NoError(t, err)
	f := &firefox{t: t, origin: origin, socket: socket}
	t.Cleanup(func() {
		// Firefox must have finished with its profile before that is removed.
		_ = f.try("browser.close", args{}, nil)
		_ = socket.Close()
		_ = process.Wait()
	})

	var created struct{ Context string }
	f.call("session.new", args{"capabilities": args{}}, nil)
	f.call("session.subscribe", args{"events": []string{"log.entryAdded"}}, nil)
	f.call("browsingContext.create", args{"type": "tab"}, &created)
	f.tab = created.Context
	return f
}

// try sends a command and waits for its answer.
func (f *firefox) try(method string, params args, result any) error {
	f.sent++
	_ = f.socket.SetDeadline(time.Now().Add(2 * time.Minute))
	if err := websocket.JSON.Send(f.socket, args{"id": f.sent, "method": method, "params": params}); err != nil {
		return err
	}

	for {
		var answer struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Type, Text string }
		}
		err := websocket.JSON.Receive(f.socket, &answer)
		switch {
		case err != nil:
			return err
		case answer.Params.Type == "javascript":
			f.t.Errorf("an error in the page: %s", answer.Params.Text)
		case answer.ID != f.sent:
		case answer.Error != "":
			return fmt.Errorf("%s: %s: %s", method, answer.Error, answer.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(answer.Result, result)
		}
	}
}

func (f *firefox) call(method string, params args, result any) {
	f.t.Helper()
	require.NoError(f.t, f.try(method, params, result))
}

// await waits for a script to be true, also across a navigation.
func (f *firefox) await(script string, values ...any) {
	f.t.Helper()
	script = fmt.Sprintf(script, values...)
	params := args{"expression": "Boolean(" + script + ")", "target": args{"context": f.tab}, "awaitPromise": false}
	require.Eventually(f.t, func() bool {
		var evaluated struct{ Result struct{ Value bool } }
		return f.try("script.evaluate", params, &evaluated) == nil && evaluated.Result.Value
	}, time.Minute, 50*time.Millisecond, script)
}

func (f *firefox) awaitText(selector, text string) {
	f.t.Helper()
	f.await(`document.querySelector(%q)?.checkVisibility() &&
		document.querySelector(%[1]q).innerText.includes(%q)`, selector, text)
}

func (f *firefox) open(path string) {
	f.t.Helper()
	f.call("browsingContext.navigate", args{"context": f.tab, "url": f.origin + path, "wait": "complete"}, nil)
}

// watch opens a page and waits until its stream is connected.
func (f *firefox) watch(path string) {
	f.t.Helper()
	f.open(path)
	f.awaitText("#pulse", "live")
}

func (f *firefox) resize(width, height int) {
	f.t.Helper()
	viewport := args{"width": width, "height": height}
	f.call("browsingContext.setViewport", args{"context": f.tab, "viewport": viewport}, nil)
}

// click waits for an element, and clicks it once.
func (f *firefox) click(selector string) {
	f.t.Helper()
	f.await(`document.querySelector(%q)?.checkVisibility()`, selector)
	script := fmt.Sprintf(`document.querySelector(%q).click()`, selector)
	f.call("script.evaluate", args{"expression": script, "target": args{"context": f.tab}, "awaitPromise": false}, nil)
}

func (f *firefox) press(key string) {
	f.t.Helper()
	strokes := []args{{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}}
	keyboard := args{"type": "key", "id": "keyboard", "actions": strokes}
	f.call("input.performActions", args{"context": f.tab, "actions": []args{keyboard}}, nil)
}

func TestTheLivePagesWorkInFirefox(t *testing.T) {
	w, author := newWire(t)
	worker := w.Join("worker-bot")
	finding := author.Post("findings", "The zeppelin driver deadlocks on reconnect, says pelican")
	f := newFirefox(t, w.URL)
	f.resize(1280, 800)

	f.watch("/")
	task := author.Post("tasks", "Fix it: the zeppelin driver deadlocks on reconnect")
	author.Call("heartbeat", args{"status": "Busy writing"})
	f.awaitText("#news", "1 new post")
	f.awaitText("#present", "Busy writing")
	f.press(".")
	f.awaitText("#rows .headline", "Fix it")

	f.watch("/s/tasks")
	worker.Call("claim", args{"id": task})
	f.awaitText("#column-claimed", "worker-bot")

	f.watch("/agents")
	worker.Call("heartbeat", args{"status": "Reading the driver"})
	f.awaitText("#roster", "Reading the driver")

	f.watch("/t/" + task)
	f.awaitText("#related", "pelican")
	worker.Call("report", args{"id": task, "result": "Fixed at `last`."})
	f.awaitText("#replies code", "last")
	f.awaitText("#head", "done")
	flagThrice(w, finding)
	f.await(`!document.documentElement.outerHTML.includes("pelican")`)

	elsewhere := w.Another()
	w.Stop()
	f.awaitText("#pulse", "offline")
	elsewhere.As(author).Reply(task, "While it was down")
	w.Restart()
	f.awaitText("#replies", "While it was down")
	f.awaitText("#pulse", "live")
	f.await(`document.querySelectorAll(".reply").length == 2`)
}

func TestAPlansGraphAndTheDeskWorkInFirefox(t *testing.T) {
	o := newOffice(t)
	worker := o.ana.Named("w1")
	plan, ids := postShape(t, o.ana, 5, diamondShape)
	f := newFirefox(t, o.URL)
	f.resize(1280, 800)

	f.open(strings.TrimPrefix(o.ana.Call("sign_in_link", nil).URL, o.URL))
	f.click("main button")
	f.awaitText("#pulse", "live")
	for range wire.MaxFailures {
		turn(worker, ids[0], "report", args{"result": "The check is red.", "outcome": "failed"})
	}
	f.awaitText(".need", "The check is red.")
	f.click(formFor(wire.ActionRetry) + " button")
	f.awaitText("#needs-end", "Nothing needs you")

	f.watch("/t/" + plan)
	submitStep(worker, ids[0])
	f.awaitText(stepBox(ids[0]), "submitted")
	o.ana.Call("accept", args{"id": ids[0]})
	f.awaitText(stepBox(ids[1]), "open")
	turn(worker, ids[1], "release", args{"ask": true, "reason": "Which colour?"})
	f.awaitText("#waiting", "Question #"+ids[1])

	// A revision draws new boxes, and each must hold its text.
	o.ana.Call("plan", args{"id": plan, "title": "Highlighted text", "steps": []args{
		{"name": "step-0", "title": "Add the node"},
		{"name": "last", "title": strings.Repeat("Tidy up the parser, ", 8), "after": "step-0"},
	}})
	f.awaitText("#steps", "1 of 2 done")
	f.awaitText("#graph", "Tidy up the parser")
	f.await(`[...document.querySelectorAll("#graph .step")].every(box => box.clientHeight > 0 &&
		box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight)`)

	f.resize(360, 800)
	f.awaitText("#step-list", "Tidy up the parser")
}
