package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// timings are the times of named things, in the order in which each was first timed.
type timings struct {
	names []string
	times map[string][]time.Duration
}

func (t *timings) record(name string, took time.Duration) {
	if t.times == nil {
		t.times = map[string][]time.Duration{}
	}
	if t.times[name] == nil {
		t.names = append(t.names, name)
	}
	t.times[name] = append(t.times[name], took)
}

func (t *timings) summary(name string) sample { return summarise(t.times[name], time.Second) }

// tour times every page and tool on one instance, with nothing cached.
type tour struct {
	*instance
	timings
	conn *conn
	text *writer

	anyone, owner, moderator browser
	moderatorSignIn          url.Values
	openPages                []openPage // of this round
}

// openPage is a page that has been loaded, and has yet to connect to its stream.
type openPage struct {
	name, kind string
	request    []byte
}

// deskOwner is the member who is signed in to the desk.
const deskOwner = 4

func (b *bench) newTour(w *instance) *tour {
	b.warm(w.dataset)
	t := &tour{instance: w, text: newWriter(b.Seed, rand.Uint64())}
	t.moderatorSignIn = b.addModerator(w.dataset)
	t.anyone = browser{tour: t}
	return t
}

// round times everything once. It signs in afresh, since the sign-ins that it times push out the older ones.
func (t *tour) round() {
	t.conn = t.connect()
	defer t.conn.Close()

	t.outdateCaches()
	t.openPages = nil
	t.owner = browser{tour: t, cookie: t.signIn(t.conn, t.Tokens[deskOwner])}
	t.moderator = t.signInModerator()

	t.pages()
	t.taskPages()
	t.files()
	t.reads()
	t.writes()
	t.plans()
	t.agentTokens()
	t.desk()
	t.deskForms()
	t.signIns()
	t.moderation()
	t.streams()
}

func (t *tour) time(name string, request []byte) (answer []byte) {
	t.record(name, timed(func() { answer = t.conn.do(request) }))
	return answer
}

func (t *tour) tool(member int, tool, variant string, given args) result {
	return t.toolWith(t.Tokens[member], tool, variant, given)
}

func (t *tour) toolWith(token, tool, variant string, given args) result {
	return parseResult(t.time("`"+tool+"`"+variant, toolRequest(token, tool, given)))
}

func (t *tour) page(name, path, part string) { t.anyone.page(name, path, part) }

// browser asks for a tour's pages, perhaps with a sign-in.
type browser struct {
	tour   *tour
	cookie string
}

func (b browser) request(method, path, body string) []byte {
	head := method + " " + path + " HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n"
	if b.cookie != "" {
		head += "Cookie: " + b.cookie + "\r\n"
	}
	if method == http.MethodPost {
		head += fmt.Sprintf("Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n", len(body))
	}
	return []byte(head + "\r\n" + body)
}

// page times a page that must hold the part, and returns its text.
func (b browser) page(name, path, part string) string {
	body := b.tour.time(name, b.request(http.MethodGet, path, ""))
	if unpacked, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
		body = must(io.ReadAll(unpacked))
	}
	expect(bytes.Contains(body, []byte(part)), "%s lacks %s", path, part)

	text := string(body)
	if link := streamLink.FindStringSubmatch(text); link != nil {
		b.keepOpen(name, html.UnescapeString(link[1]))
	}
	return text
}

// keepOpen remembers the round's first page for each kind of stream.
func (b browser) keepOpen(name, link string) {
	kind := strings.Split(must(url.Parse(link)).Path, "/")[2]
	isKnown := slices.ContainsFunc(b.tour.openPages, func(page openPage) bool { return page.kind == kind })
	if !isKnown {
		b.tour.openPages = append(b.tour.openPages, openPage{name, kind, b.request(http.MethodGet, link, "")})
	}
}

// form times a form. One that is carried out leads to another page, and one that is refused does not.
func (b browser) form(name, path string, fields url.Values) {
	c := b.tour.conn
	request := b.request(http.MethodPost, path, fields.Encode())

	b.tour.record("Form: "+name, timed(func() {
		must(c.Write(request))
		status, length := c.head()
		expect(status == http.StatusSeeOther, "%s answered with status %d", path, status)
		must(c.reader.Discard(length))
	}))
}

// hiddenField is the first value that a page's forms have for a field.
func hiddenField(page, name string) string {
	field := regexp.MustCompile(`name="` + name + `" value="([^"]*)"`).FindStringSubmatch(page)
	expect(field != nil, "a page lacks the field %s", name)
	return html.UnescapeString(field[1])
}

// streams times the first message of each kind of stream, which brings its page up to the end of the round.
func (t *tour) streams() {
	for _, page := range t.openPages {
		c := t.connect()
		var message []byte

		t.record("Stream of: "+page.name, timed(func() {
			must(c.Write(page.request))
			status, _ := c.head()
			expect(status == http.StatusOK, "the stream of %s got status %d", page.name, status)
			message = c.readEvent()
		}))

		expect(!bytes.Contains(message, []byte("event: outdated")), "the stream of %s did not catch up", page.name)
		check(c.Close())
	}
}

// readEvent reads a stream's first message, whose lines can be of any length.
func (c *conn) readEvent() (message []byte) {
	lines := bufio.NewReader(httputil.NewChunkedReader(c.reader))
	for !bytes.HasSuffix(message, []byte("\n\n")) {
		message = append(message, must(lines.ReadBytes('\n'))...)
	}
	return message
}
