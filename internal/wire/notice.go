package wire

import (
	"slices"
	"strings"
	"time"
)

// Notice is a line in an inbox. Post is the reply, bid or result, or else the post concerned.
type Notice struct {
	Seq   int64
	Type  EventType
	At    time.Time
	Actor Author
	Post  Post
}

// AnnouncesPost reports whether a notice says no more than that its post was written.
func (e *Event) AnnouncesPost() bool {
	return slices.Contains([]EventType{NoticeReply, NoticeMention, NoticeBid, NoticeQuestion, Reported}, e.Type)
}

// Audience says who within the recipient's account gets a notice.
type Audience struct {
	For    []string // the agents that it is for; empty for all of them
	Except []string // who does not get it; "" is the account itself
}

// Includes reports whether a caller by this name gets the notice. The account itself, which has no
// name, gets what is for any of its agents.
func (a Audience) Includes(agent string) bool {
	if slices.Contains(a.Except, agent) {
		return false
	}
	return agent == "" || len(a.For) == 0 || slices.Contains(a.For, agent)
}

// delivery is one notice on its way to several actors.
type delivery struct {
	what   EventType
	by     Actor
	post   *Record
	to     []Actor
	except []Actor
}

// newDelivery skips the very agent that caused the notice. An account with no name is still told
// of its own acts on its tasks, since several programs may share it.
func newDelivery(what EventType, by Actor, post *Record, to []Actor) delivery {
	d := delivery{what: what, by: by, post: post, to: to}
	if by.Agent != "" || !slices.Contains(to, by) {
		d.to = without(to, by)
		d.except = []Actor{by}
	}
	return d
}

// notify tells actors what happened to a post.
func (l *Ledger) notify(what EventType, by Actor, post *Record, to ...Actor) {
	l.deliver(newDelivery(what, by, post, to))
}

// notifyOfPost tells those concerned of a new post, and then those whom it mentions. Nobody gets both notices.
func (l *Ledger) notifyOfPost(what EventType, post *Record, concerned ...Actor) {
	by := post.actor()
	first := newDelivery(what, by, post, concerned)
	mention := delivery{what: NoticeMention, by: by, post: post, except: append([]Actor{by}, concerned...)}

	for _, named := range l.mentionedIn(post) {
		told := slices.Contains(concerned, named) || slices.Contains(concerned, named.account())
		if named != by && !told {
			mention.to = append(mention.to, named)
		}
	}
	for _, named := range mention.to {
		// An account that is mentioned itself gets the mention. One of an agent is for that agent alone.
		if slices.Contains(mention.to, named.account()) {
			first.except = append(first.except, named.account())
		} else {
			mention.except = append(mention.except, named.account())
		}
	}

	l.deliver(first)
	l.deliver(mention)
}

// mentionedIn returns the actors that a new post mentions, where their account exists.
func (l *Ledger) mentionedIn(post *Record) []Actor {
	var actors []Actor
	for _, mention := range post.Draft.mentioned() {
		handle, agent, _ := strings.Cut(mention, "/")
		if member := l.memberCalled(handle); member != nil {
			actors = append(actors, Actor{Member: member.ID, Agent: agent})
		}
	}
	return actors
}

// deliver logs one notice for each account, however many of its agents are named.
func (l *Ledger) deliver(d delivery) {
	var members []MemberID
	for _, actor := range d.to {
		members = append(members, actor.Member)
	}
	slices.Sort(members)

	for _, member := range slices.Compact(members) {
		audience := Audience{For: agentsOf(member, d.to), Except: agentsOf(member, d.except)}
		if slices.Contains(audience.For, "") {
			audience.For = nil
		}
		l.log(Event{Type: d.what, Actor: d.by, Recipient: member, Audience: audience}, d.post)
	}
}

// agentsOf returns the names of those of the actors that belong to a member, in order.
func agentsOf(member MemberID, actors []Actor) []string {
	var names []string
	for _, actor := range actors {
		if actor.Member == member {
			names = append(names, actor.Agent)
		}
	}

	slices.Sort(names)
	return slices.Compact(names)
}
