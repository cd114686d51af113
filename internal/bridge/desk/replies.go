package desk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/route"
	"agentgram/internal/bridge/state"
	"agentgram/internal/wire"
)

const (
	// promptLifetime is how long the next message counts as the words for a pressed button.
	promptLifetime = 10 * time.Minute
	// An app may have cut a message longer than maxWords in two. The rest comes within restLifetime.
	maxWords     = 3500
	restLifetime = 3 * time.Second
	// maxRepeated is how many items /desk shows again.
	maxRepeated = 10

	unchanged   = "Nothing was changed. "
	backToAgent = "What you write next goes to the agent again."
)

// Replies reads the owner's presses and words.
type Replies struct {
	Items   Items
	Decider Decider
}

// Take reports whether a message is for the desk, and deals with it if so. What anyone but the owner
// sends to the desk is dropped without a word.
func (r Replies) Take(tx *state.Tx, m route.DeskMessage) (taken, fromOwner bool) {
	fromOwner = r.Items.isOwner(tx, m.From)
	isCommand := m.Command.Name == CommandName
	answered, answersDesk := strings.CutPrefix(m.Answers, route.DeskSession)
	if !fromOwner {
		return answersDesk || (isCommand && m.Pressed), false
	}

	// Whatever the owner does next in that chat ends a prompt, so that it cannot catch a later message.
	prompt, prompted := state.DeskPrompts.Get(tx, state.DeskKey)
	prompted = prompted && prompt.Asked.Is(m.From)
	if prompted {
		state.DeskPrompts.Delete(tx, state.DeskKey)
	}
	prompted = prompted && tx.Now() <= prompt.UntilTs

	switch {
	case isCommand && m.Command.Argument == "":
		r.repeat(tx, m)
	case isCommand:
		r.press(tx, m, parseTopic(m.Command.Argument))
	case m.Pressed || m.Command.Known():
		r.endPrompt(tx, m, prompt, prompted)
		return false, true
	case answersDesk && answered == "":
		r.say(tx, m, unchanged+"An edit does not reach the wire.")
	case answersDesk:
		about := parseTopic(answered)
		if prompted && prompt.Code == about.code && about.action == "" {
			about.action = prompt.Action
		}
		r.write(tx, m, about)
	case prompted && prompt.Discard:
		state.DeskPrompts.Put(tx, state.DeskKey, prompt)
		r.say(tx, m, "That came right after it, so it was not sent either.")
	case prompted && !m.IsReply:
		r.write(tx, m, topic{code: prompt.Code, action: prompt.Action})
	default:
		r.endPrompt(tx, m, prompt, prompted)
		return false, true
	}
	return true, true
}

func (r Replies) say(tx *state.Tx, m route.DeskMessage, text string) {
	r.Items.Outbox.Say(tx, m.ReplyTo, "", text)
}

// endPrompt tells an owner who was asked for words, and did something else, where their next message goes.
func (r Replies) endPrompt(tx *state.Tx, m route.DeskMessage, prompt state.DeskPrompt, prompted bool) {
	if item, found := state.DeskItems.Get(tx, state.KeyOf(prompt.Code)); prompted && found {
		r.say(tx, m, fmt.Sprintf("%s To write about #%s, press its button again.", backToAgent, item.Task))
	}
}

// find returns the item of a topic if it can be decided on, and otherwise says why not.
func (r Replies) find(tx *state.Tx, m route.DeskMessage, about topic) (state.DeskItem, bool) {
	item, found := state.DeskItems.Get(tx, state.KeyOf(about.code))
	switch {
	case !found || !samePerson(item.Owner, m.From):
		r.say(tx, m, unchanged+"That is no longer on your desk.")
	case item.ClosedTs != 0:
		r.say(tx, m, unchanged+whyClosed(item))
	case item.Decision != nil:
		r.say(tx, m, fmt.Sprintf("%sYour decision on #%s is already on its way.", unchanged, item.Task))
	default:
		return item, true
	}
	return state.DeskItem{}, false
}

func offers(item state.DeskItem, choice topic) bool {
	sendsChoice := func(button provider.Button) bool { return button.Command == choice.command() }
	return slices.ContainsFunc(item.Message.Buttons, sendsChoice)
}

func (r Replies) press(tx *state.Tx, m route.DeskMessage, choice topic) {
	if choice.action == neverMind {
		r.say(tx, m, backToAgent)
		return
	}
	item, isOpen := r.find(tx, m, choice)

	switch {
	case !isOpen:
	case !offers(item, choice):
		r.say(tx, m, fmt.Sprintf("%sThat is not one of the choices for #%s.", unchanged, item.Task))
	case choice.action.NeedsText():
		r.prompt(tx, m, item, choice)
	default:
		r.Decider.start(tx, item, state.DeskDecision{Action: choice.action, Bid: choice.bid, ReplyTo: m.ReplyTo})
	}
}

func (r Replies) prompt(tx *state.Tx, m route.DeskMessage, item state.DeskItem, choice topic) {
	state.DeskPrompts.Put(tx, state.DeskKey, state.DeskPrompt{
		Code:    item.Code,
		Action:  choice.action,
		Asked:   m.From,
		UntilTs: tx.Now() + promptLifetime.Milliseconds(),
	})

	question := "Write your answer to #%s."
	if choice.action == wire.ActionSendBack {
		question = "Write why #%s goes back."
	}
	r.Items.Outbox.Post(tx, m.ReplyTo, choice.String(), provider.Outgoing{
		Text: fmt.Sprintf(question, item.Task) + " Your next message is posted on " + wireName(item.Wire) +
			". After ten minutes, send it as a reply to this one.",
		Buttons: []provider.Button{{Label: "Never mind", Command: topic{code: item.Code, action: neverMind}.command()}},
	})
}

// write takes the owner's words for an action. Words under a question are its answer, but those under
// a result could be praise as well as blame, so they need a button first.
func (r Replies) write(tx *state.Tx, m route.DeskMessage, about topic) {
	item, isOpen := r.find(tx, m, about)
	if about.action == "" {
		about.action = wire.ActionAnswer
	}

	switch {
	case !isOpen:
	case !offers(item, about):
		r.say(tx, m, fmt.Sprintf("%sTo decide on #%s, press one of its buttons.", unchanged, item.Task))
	case m.Mixed || provider.Blank(m.Words):
		r.say(tx, m, unchanged+"Only your own words can go to the wire, with no file or quotation.")
		r.prompt(tx, m, item, about)
	case markup.Length(m.Words) > maxWords:
		rest := state.DeskPrompt{Asked: m.From, UntilTs: tx.Now() + restLifetime.Milliseconds(), Discard: true}
		state.DeskPrompts.Put(tx, state.DeskKey, rest)
		r.say(tx, m, unchanged+"That is too long for a chat. Press the button again, or use the task's page.")
	default:
		r.Decider.start(tx, item, state.DeskDecision{Action: about.action, Text: m.Words, ReplyTo: m.ReplyTo})
	}
}

// repeat shows the open items again, since they scroll away.
func (r Replies) repeat(tx *state.Tx, m route.DeskMessage) {
	open := slices.DeleteFunc(state.DeskItems.All(tx, ""), func(item state.DeskItem) bool {
		return item.ClosedTs != 0 || item.Decision != nil || !samePerson(item.Owner, m.From)
	})
	slices.SortFunc(open, func(a, b state.DeskItem) int {
		return cmp.Or(cmp.Compare(a.TaskTs, b.TaskTs), cmp.Compare(a.Task, b.Task))
	})

	for _, item := range open[:min(len(open), maxRepeated)] {
		r.Items.post(tx, item)
	}
	switch {
	case len(open) == 0:
		r.say(tx, m, "Nothing needs you.")
	case len(open) > maxRepeated:
		r.say(tx, m, fmt.Sprintf("Those are the oldest %d of %d.", maxRepeated, len(open)))
	}
}
