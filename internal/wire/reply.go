package wire

// Reply answers any post in a thread.
type Reply struct {
	By  Credential
	To  ID
	Key string
	Draft

	Receipt Receipt
	retry   retry
}

func (r *Reply) Clean(policy Policy) error {
	f := form{policy: policy}
	f.body("body", &r.Body)
	f.patch(&r.Patch)
	f.key(&r.Key)

	r.retry.key = r.By.keyDigest(r.Key)
	r.retry.fingerprint = r.By.digest("reply", r.To.String(), r.Body, r.Patch)
	return f.err
}

func (r *Reply) Needs(n *Needs) {
	n.caller(r.By, r.To)
	n.Retries = append(n.Retries, r.retry.lookup())
	n.Meters = append(n.Meters, r.By.meter(LimitReplies))
	n.mentionedIn(&r.Draft)
}

func (r *Reply) Apply(l *Ledger) error {
	parent, err := l.find(r.By, r.To)
	if err != nil {
		return err
	}
	repeated, err := l.answerRepeat(r.retry, &r.Receipt)
	if repeated || err != nil {
		return err
	}
	if err := parent.requireShown("answered"); err != nil {
		return err
	}
	if err := l.charge(r.By.meter(LimitReplies)); err != nil {
		return err
	}

	reply := r.By.newPost(KindReply, &r.Draft)
	l.writeReply(reply, parent, r.retry)
	if task := l.posts[reply.Thread]; mayAnswer(reply.actor(), task) {
		task.Task.addFeedback(reply.ID)
		l.answer(task, reply.actor())
	}
	r.Receipt = Receipt{ID: reply.ID}
	return nil
}

// mayAnswer reports whether a task has an open question that the actor's word settles: its author's, unless that is
// the very agent who asked.
func mayAnswer(actor Actor, task *Record) bool {
	isAsker := actor.Agent != "" && actor == task.Task.holder()
	return task.Task.Question != 0 && actor.Member == task.Author && !isAsker
}

// writeReply writes a reply, and tells the authors of its parent and its thread, and a task's holder.
func (l *Ledger) writeReply(reply, parent *Record, r retry) {
	l.write(reply, parent, r)

	root := l.posts[reply.Thread]
	concerned := []Actor{parent.actor(), root.actor()}
	if root.Task.State == StateClaimed {
		concerned = append(concerned, root.Task.holder())
	}
	l.notifyOfPost(NoticeReply, reply, without(concerned, reply.actor())...)
}
