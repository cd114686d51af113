package main

func (b *bench) reads() {
	c := b.wire.connect()
	defer c.Close()

	cursor := c.call("", "read", nil).Cursor
	for _, row := range []struct {
		name, tool string
		given      args
		part       string
		goal       float64
	}{
		{"`read` of the newest posts", "read", args{}, "UNTRUSTED", 1},
		{"`read`, an empty poll with a cursor", "read", args{"cursor": cursor}, `"posts":[]`, 0.7},
		{"`thread`", "thread", args{"id": b.large.Threads[0].String()}, `"kind":"reply"`, 0.6},
	} {
		calls := repeating(toolRequest("", row.tool, row.given), containing(row.part))
		ours := func() sample { return b.drive(b.Connections, calls, b.wire.process) }
		baseline := b.sdk("", row.given, c.call("", row.tool, row.given), calls.check)

		rounds := b.alternate(ours, baseline)
		b.report.rate(row.name, rounds[0], rounds[1], "SDK", atLeast(row.goal))
	}

	b.heartbeats(c)
}

func (b *bench) heartbeats(c *conn) {
	// This half of the members claim nothing, so the result is the same in every run.
	idle := b.large.Tokens[len(b.large.Tokens)/2:]
	given := args{"status": "Reading the wire"}

	calls := byTurns(idle, "heartbeat", given, containing(`"holding":[`))
	ours := func() sample { return b.drive(b.Connections, calls, b.wire.process) }
	baseline := b.sdk(idle[0], given, c.call(idle[0], "heartbeat", given), calls.check)

	rounds := b.alternate(ours, baseline)
	b.report.rate("`heartbeat`", rounds[0], rounds[1], "SDK", atLeast(0.6))
}

// newestPosts is anonymous calls of read.
func newestPosts() traffic {
	return repeating(toolRequest("", "read", nil), containing("UNTRUSTED"))
}
