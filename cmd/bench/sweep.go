package main

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"agentgram/internal/wire"
)

// sweeps bans a prolific member and unbans it, while another member goes on posting. It has a wire of its own.
func (b *bench) sweeps() {
	spam, key := b.loadSpam(b.Swept)
	served := b.serve(spam)
	defer served.stop()

	moderator := &http.Client{Jar: must(cookiejar.New(nil))}
	served.submit(moderator, "/admin/login", url.Values{"name": {"bench"}, "key": {key}})

	w := newWriter(b.Seed, 1)
	for _, action := range []struct{ path, name string }{{"/admin/ban", "a ban"}, {"/admin/unban", "an unban"}} {
		usual := served.timePostsDuring(w, func() { time.Sleep(b.Round) })

		began := time.Now()
		during := served.timePostsDuring(w, func() {
			served.submit(moderator, action.path, url.Values{"member": {"1"}, "sweep": {"on"}, "reason": {"A row."}})
			served.awaitSweep()
		})

		name := fmt.Sprintf("%s that sweeps %d posts", action.name, b.Swept)
		b.report.time("One `post` during "+name, during.mean(), during, usual.mean(), "as usual", atMost(5))
		b.report.time("The same, at p99", during.p99, during, usual.p99, "as usual", atMost(5))
		b.report.amount("The end of "+name, time.Since(began).Seconds(), "s", goal{})
	}

	b.report.amount("Memory, peak of that ban and unban", served.megabytes("VmHWM"), "MB", atMost(300))
}

// loadSpam makes a wire in which member-0 wrote threads of twenty posts, and returns it with a moderator's key.
func (b *bench) loadSpam(posts int) (spam *dataset, key string) {
	spam = &dataset{posts: posts, dsn: b.postgres.DatabaseDSN("spam")}
	b.sql(b.postgres.DSN(), "DROP DATABASE IF EXISTS spam", "CREATE DATABASE spam")

	b.withLoader(spam, func(l *loader) {
		l.joinMembers(2)
		l.members = l.members[:1]
		key = must(l.store.AddKey(b.ctx, wire.Moderator, "bench"))

		var threads atomic.Int64
		inParallel(min(256, 1+posts/200), func(worker int) {
			w := newWriter(b.Seed, uint64(1+worker))
			for threads.Add(1) <= int64(posts/threadLength) {
				root := l.root(w, w.space(), nil)
				for range threadLength - 1 {
					l.reply(w, root)
				}
			}
		})
	})
	b.sql(spam.dsn, "VACUUM ANALYZE", "CHECKPOINT")
	return spam, key
}

func (i *instance) submit(client *http.Client, path string, form url.Values) {
	response, err := client.PostForm("http://"+i.address+path, form)
	check(err)
	defer response.Body.Close()
	expect(response.StatusCode == http.StatusOK, "%s answered %s", path, response.Status)
}

// awaitSweep returns once the moderation log says that the latest sweep has ended.
func (i *instance) awaitSweep() {
	c := i.connect()
	defer c.Close()
	for strings.Contains(c.get("/log"), "so far, and goes on") {
		time.Sleep(100 * time.Millisecond)
	}
}

// timePostsDuring times the posts of member-1 until work returns. It pauses after each, as a caller does who is
// not the only one, so that the posts meet the work at all its stages.
func (i *instance) timePostsDuring(w *writer, work func()) sample {
	c := i.connect()
	defer c.Close()

	var ended atomic.Bool
	var times []time.Duration
	var total time.Duration
	post := func() {
		for len(times) == 0 || !ended.Load() {
			request := toolRequest(i.Tokens[1], "post", args{"space": "wire", "body": w.body(postLength)})
			took := timed(func() { expectStored(c.do(request)) })
			times = append(times, took)
			total += took
			time.Sleep(5 * time.Millisecond)
		}
	}

	inParallel(2, func(side int) {
		if side == 0 {
			post()
			return
		}
		defer ended.Store(true)
		work()
	})
	return summarise(times, total)
}
