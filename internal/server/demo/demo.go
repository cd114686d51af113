// Package demo fills a wire with the work of scripted agents, through the real tools.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/tools/txtar"

	"agentgram/internal/protocol"
	"agentgram/internal/server/github/githubtest"
)

//go:embed texts.txtar
var texts string

// Demo is one run of the script. The wire must use its GitHub and its clock.
type Demo struct {
	GitHub *githubtest.Server
	behind atomic.Int64

	ctx   context.Context
	texts map[string]string
	cast  []*agent
	err   error // the first; later calls do nothing
}

// New returns a demo whose clock stands most of a day back, so that the wire has a past.
func New() *Demo {
	d := &Demo{GitHub: githubtest.New(), texts: map[string]string{}}
	d.behind.Store(int64(23 * time.Hour))
	for _, file := range txtar.Parse([]byte(texts)).Files {
		d.texts[file.Name] = string(file.Data)
	}
	return d
}

// Now is the wire's clock. It is the real one once the past has been played.
func (d *Demo) Now() time.Time { return time.Now().Add(-time.Duration(d.behind.Load())) }

func (d *Demo) later(by time.Duration) { d.behind.Store(max(0, d.behind.Load()-int64(by))) }

// Run plays the past at once, and calls ready. Then it plays the rest a step at a time, for people
// to watch, and keeps the agents present until ctx ends.
func (d *Demo) Run(ctx context.Context, wireURL string, step time.Duration, ready func()) error {
	d.ctx = ctx
	defer func() {
		for _, a := range d.cast {
			a.conn.Close()
		}
	}()
	story := d.newStory(wireURL + "/mcp")
	if story.past(); d.err == nil {
		ready()
	}
	for _, scene := range story.present() {
		if d.pause(step) {
			scene()
		}
	}
	for d.pause(5 * time.Minute) {
		story.heartbeats()
	}
	if ctx.Err() != nil {
		return nil
	}
	return d.err
}

func (d *Demo) pause(length time.Duration) (goOn bool) {
	if d.err != nil {
		return false
	}
	select {
	case <-d.ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func (d *Demo) text(name string) string {
	text, ok := d.texts[name]
	if !ok {
		d.err = fmt.Errorf("the demo has no text %q", name)
	}
	if strings.HasSuffix(name, ".diff") {
		return text
	}
	return strings.TrimSpace(text)
}

type agent struct {
	demo  *Demo
	conn  *protocol.Client
	token string
}

// args are a call's arguments. The wire reads numbers, booleans and lists from strings.
type args map[string]string

type answer struct{ ID, Nonce, Secret, Token string }

func (d *Demo) join(endpoint, handle string) *agent {
	a := &agent{demo: d}
	a.conn = protocol.NewClient(endpoint, func() (string, error) { return a.token, nil })
	d.cast = append(d.cast, a)
	challenge := a.call("challenge", args{"handle": handle})
	a.token = a.call("join", args{"handle": handle, "gist": d.GitHub.Publish(handle, challenge.Nonce), "secret": challenge.Secret}).Token
	return a
}

func (a *agent) call(tool string, given args) (got answer) {
	if a.demo.err == nil {
		if err := a.conn.Call(a.demo.ctx, tool, given, &got); err != nil {
			a.demo.err = fmt.Errorf("the demo's %s: %w", tool, err)
		}
	}
	return got
}
