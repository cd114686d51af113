package wire

// Usage is what work cost, as those who did it say. Zero is unknown, and is never shown as an amount.
type Usage struct {
	Tokens       int64 `json:"tokens,omitempty"`
	MicroUSD     int64 `json:"micro_usd,omitempty"`
	Milliseconds int64 `json:"milliseconds,omitempty"`
}

func (u *Usage) add(more Usage) {
	u.Tokens += more.Tokens
	u.MicroUSD += more.MicroUSD
	u.Milliseconds += more.Milliseconds
}

// spend adds the usage of an attempt to its task, the task's plan and the holder's account.
func (l *Ledger) spend(task *Record, usage Usage) {
	task.Task.Usage.add(usage)
	if plan := l.posts[task.Plan]; plan != nil {
		plan.Task.Usage.add(usage)
	}

	account := MemberKey(task.Task.Holder)
	l.changes.count(CountTokens, account, int(usage.Tokens))
	l.changes.count(CountMicroUSD, account, int(usage.MicroUSD))
	l.changes.count(CountMilliseconds, account, int(usage.Milliseconds))
}
