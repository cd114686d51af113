package command

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// maxTitle is how many characters of a message stand for it.
const maxTitle = 40

// conversationsOf lists the owner's conversations in their chat: the current one, then by their last use.
func conversationsOf(tx *state.Tx, r request) []state.Session {
	var all []state.Session
	for _, s := range state.Sessions.Scan(tx, "") {
		isTheirs := s.Owner != nil && s.Owner.Is(r.From)
		wasHere := s.Owner == nil && s.StartedIn.SameChat(r.From.Address)
		if (isTheirs || wasHere) && !s.Stranger && s.Task == nil && s.ID != r.bound.ID {
			all = append(all, s)
		}
	}

	slices.SortFunc(all, func(a, b state.Session) int { return cmp.Compare(lastUse(b), lastUse(a)) })
	if r.bound.ID == "" {
		return all
	}
	return slices.Insert(all, 0, r.bound)
}

func lastUse(s state.Session) int64 { return max(s.UsedTs, s.CreatedTs) }

// pick finds the conversations that a command's argument names: one by its number, or a project's.
func pick(tx *state.Tx, r request) []state.Session {
	name := strings.ToLower(r.Argument)
	p, isProject := project.Find(tx, name)

	return slices.DeleteFunc(conversationsOf(tx, r), func(s state.Session) bool {
		hasNumber := s.Number != 0 && strconv.FormatUint(s.Number, 10) == name
		inProject := isProject && s.Cwd == p.Cwd
		return !hasNumber && !inProject
	})
}

func noSuchConversation(r request) provider.Outgoing {
	name := markup.Literal(markup.Excerpt(r.Argument, maxTitle))
	return say(fmt.Sprintf("No conversation goes by %s. %s shows them.", name, r.typed("list")))
}

// numberOf gives a conversation its number when it is first shown, so that the owner's numbers stay small.
func numberOf(tx *state.Tx, sessionID string) uint64 {
	var number uint64
	state.Sessions.Edit(tx, state.KeyOf(sessionID), func(s *state.Session) {
		if s.Number == 0 {
			s.Number = state.Sessions.Next(tx)
		}
		number = s.Number
	})
	return number
}

// title tells a conversation from the others, in plain text: "shop: Fix the cart".
func title(tx *state.Tx, r request, s state.Session) string {
	// Its first message may have been someone else's.
	if !r.isOwner {
		return "An earlier conversation"
	}

	untitled := "no messages yet"
	if tx.LastTurn(s.ID) > 0 {
		untitled = "untitled"
	}

	about := cmp.Or(s.Title, s.Label, untitled)
	if s.Attached() {
		return "open on your computer: " + about
	}

	name := project.Of(tx, s, r.From.Address)
	if name == "" {
		return about
	}
	return name + ": " + about
}

// numberedTitle is a line of Markdown: "3. shop: Fix the cart".
func numberedTitle(tx *state.Tx, r request, s state.Session) string {
	return markup.Literal(fmt.Sprintf("%d. %s", numberOf(tx, s.ID), title(tx, r, s)))
}

// buttonFor gives a command to one conversation. Its label fits any app, and the text above it says more.
func buttonFor(tx *state.Tx, name, verb string, s state.Session) provider.Button {
	number := numberOf(tx, s.ID)
	return provider.Button{Label: fmt.Sprintf("%s %d", verb, number), Command: fmt.Sprintf("/%s %d", name, number)}
}

// offer adds sessions to an answer for the owner, each with a button that gives it a command.
func offer(tx *state.Tx, r request, answer *provider.Outgoing, verb string, sessions []state.Session) {
	for _, s := range sessions[:min(len(sessions), maxButtons)] {
		answer.Text += "\n" + numberedTitle(tx, r, s)
		answer.Buttons = append(answer.Buttons, buttonFor(tx, strings.ToLower(verb), verb, s))
	}
}
