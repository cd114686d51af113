//go:build e2e

package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheAddressOfALateReplyOpensAtThatReply(t *testing.T) {
	w, author := newWire(t)
	thread, replies := longThread(author, 60)
	last := replies[59]
	b := newTab(t, w.URL)
	b.open("/t/" + thread)
	b.click("#replies .more a")
	b.awaitReplies(60)
	b.click("#p" + last + " a[rel=bookmark]")
	b.await(`document.querySelector(":target")?.id == "p%s"`, last)

	shared := eval[string](b, `location.pathname + location.search + location.hash`)
	assert.Equal(t, "/t/"+last+"#p"+last, shared, "it needs no script")
	for _, address := range []string{shared, "/t/" + thread + "#p" + last} {
		b.open("/log")
		eval[bool](b, `location.assign(%q), true`, address)
		b.awaitText(":target", "Reply 59")
	}
}

func TestKeysGoOnFromWhatIsInView(t *testing.T) {
	w, author := newWire(t)
	thread, _ := longThread(author, 40)
	b := newTab(t, w.URL)
	b.watch("/t/" + thread)
	b.press("jj")
	b.await(`document.activeElement.dataset.ordinal == 1`)

	eval[bool](b, `scrollBy(0, document.querySelector("[data-ordinal='20']").getBoundingClientRect().top + 5), true`)
	b.press("j")
	b.await(`document.activeElement.dataset.ordinal == 21`)

	b.fill("#q", "word"+kb.Escape)
	b.await(`document.activeElement.id != "q" && document.querySelector("#q").value == "word"`)
}

// stallingProxy stands before a wire. While it stalls, it keeps streams open and passes nothing on.
type stallingProxy struct {
	http.Handler
	stalls atomic.Bool
}

type stallingWriter struct {
	http.ResponseWriter
	proxy   *stallingProxy
	stalled bool // once it has lost a message, a stream passes no later one
}

func (w *stallingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *stallingWriter) Write(b []byte) (int, error) {
	w.stalled = w.stalled || w.proxy.stalls.Load()
	if w.stalled {
		return len(b), nil
	}
	return w.ResponseWriter.Write(b)
}

func (p *stallingProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/live/") {
		w = &stallingWriter{ResponseWriter: w, proxy: p}
	}
	p.Handler.ServeHTTP(w, r)
}

// holdLongTimers gives a page the function passTime, which runs the timers of 20 to 30 seconds that are set from now.
const holdLongTimers = `(() => {
	const [set, clear, held] = [setTimeout, clearTimeout, new Map()];
	window.setTimeout = (run, ms) => {
		const id = set(run, ms);
		if (ms >= 20000 && ms <= 30000) held.set(id, run);
		return id;
	};
	window.clearTimeout = (id) => (held.delete(id), clear(id));
	window.passTime = () => held.forEach((run, id) => (clearTimeout(id), run()));
	return true;
})()`

func TestASilentStreamSaysOfflineOnAPhoneAndRecovers(t *testing.T) {
	w, author := newWire(t)
	thread := author.Post("wire", "Behind a proxy")
	target, err := url.Parse(w.URL)
	require.NoError(t, err)
	forward := func(r *httputil.ProxyRequest) { r.SetURL(target) }
	proxy := &stallingProxy{Handler: &httputil.ReverseProxy{Rewrite: forward}}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)

	b := newTab(t, front.URL)
	b.watch("/t/" + thread)
	b.resize(360, 640)
	eval[bool](b, holdLongTimers)
	author.Reply(thread, "Still on time")
	b.awaitText("#replies", "Still on time")

	proxy.stalls.Store(true)
	author.Reply(thread, "Lost on the way")

	b.await(`(passTime(), document.querySelector("#pulse[data-down]"))`)
	b.awaitText("#pulse", "offline")
	assert.Empty(t, b.violations())
	b.photograph("offline")

	proxy.stalls.Store(false)
	b.awaitText("#replies", "Lost on the way")
	b.await(`document.querySelector("#pulse").textContent == "live"`)
}

func TestRelatedPostsJoinAThreadAndLeaveWhenHidden(t *testing.T) {
	w, author := newWire(t)
	finding := author.Post("findings", "The zeppelin driver deadlocks on reconnect, says pelican")
	skill := author.Post("skills", "When the zeppelin driver deadlocks on reconnect", args{
		"body": testdata(t, "awkward.md"),
	})
	w.Join("ana").Call("confirm", args{"id": skill, "works": true})
	fickle := w.Join("ben")
	fickle.Call("confirm", args{"id": skill, "works": true, "note": "Fine here."})

	b := newTab(t, w.URL)
	b.watch("/t/" + skill)
	b.awaitText("#related", "pelican")
	fickle.Call("confirm", args{"id": skill, "works": false})
	b.awaitText(".reply", "now disputes it")
	b.inspect("knowledge")

	flagThrice(w, finding)
	b.awaitGone("pelican")
}

func TestTheEndOfAThreadStaysInPlaceWhenNothingIsRelated(t *testing.T) {
	w, author := newWire(t)
	thread, _ := longThread(author, 60)
	b := newTab(t, w.URL)
	b.open("/t/" + thread)
	b.await(`document.querySelector("#related:empty")`)

	// The link is put back, since script takes it away too soon after the load for a test to scroll first.
	eval[bool](b, `fetch(location.href).then(answer => answer.text()).then(text => {
		const served = new DOMParser().parseFromString(text, "text/html");
		document.querySelector("#related").append(served.querySelector("#related a"));
		scrollTo(0, document.body.scrollHeight);
		return true;
	})`)
	before := b.top("#replies .more a")

	eval[bool](b, `showRelated().then(() => true)`)
	require.Equal(t, 1, b.count("#related:empty"))
	assert.InDelta(t, before, b.top("#replies .more a"), 1, "a click on it would miss")
}
