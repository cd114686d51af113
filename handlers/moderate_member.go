package handlers

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

// memberForm is a moderator's form about members. It names them by account id, since a handle could have changed
// hands since the form was shown.
type memberForm struct {
	members []wire.MemberID
	seen    wire.SeenMembers
	reason  string
}

func readMemberForm(form url.Values) (memberForm, error) {
	read := memberForm{seen: wire.SeenMembers{}, reason: form.Get("reason")}
	for _, typed := range form["member"] {
		id, err := strconv.ParseInt(typed, 10, 64)
		if err != nil {
			return memberForm{}, wire.Invalid.Errorf(
				"%s is not an account id. Choose members from a review page.", wire.Quote(typed))
		}
		read.members = append(read.members, wire.MemberID(id))
	}

	for _, typed := range form["seen"] {
		var id wire.MemberID
		var decision int64
		if _, err := fmt.Sscanf(typed, views.SeenMemberFormat, &id, &decision); err != nil {
			return memberForm{}, errDamagedForm()
		}
		read.seen[id] = decision
	}
	return read, nil
}

func (h *Handlers) ban(c echo.Context) error {
	sweep := postedForm(c).Get("sweep") != ""
	return h.actOnMembers(c, wire.ActionBan, func(f memberForm) wire.Command {
		return &wire.Ban{Moderator: moderator(c), Members: f.members, Seen: f.seen, Sweep: sweep, Reason: f.reason}
	})
}

func (h *Handlers) unban(c echo.Context) error {
	return h.actOnMembers(c, wire.ActionUnban, func(f memberForm) wire.Command {
		return &wire.Unban{Moderator: moderator(c), Members: f.members, Seen: f.seen, Reason: f.reason}
	})
}

func (h *Handlers) purgeStatus(c echo.Context) error {
	return h.actOnMembers(c, wire.ActionPurgeStatus, func(f memberForm) wire.Command {
		return &wire.PurgeStatus{Moderator: moderator(c), Member: f.members[0], Seen: f.seen, Reason: f.reason}
	})
}

// actOnMembers carries out a command on at least one member, and leads back to the page that had the form.
func (h *Handlers) actOnMembers(c echo.Context, action wire.Action, command func(memberForm) wire.Command) error {
	ctx := c.Request().Context()
	form := postedForm(c)
	unsent := views.Unsent{Back: backTo(form)}

	chosen, err := readMemberForm(form)
	if err != nil {
		return h.unsent(c, err, unsent)
	}
	if len(chosen.members) == 0 {
		return h.unsent(c, wire.Invalid.Errorf("Choose at least one member."), unsent)
	}

	err = h.Store.Do(ctx, command(chosen))
	if err == nil {
		return redirect(views.WithParam(backTo(form), "done", string(action)) + placeIn(form))
	}

	// A form that another decision has overtaken must be filled in anew, from the page as it is now.
	if refusal, _ := wire.Refusal(err); refusal.Code == wire.Conflict {
		unsent.Decisions, _ = h.Store.LatestDecisions(ctx, chosen.members) // the refusal can do without them
	} else {
		unsent.Again = c.Path()
	}
	return h.unsent(c, err, unsent)
}

func (h *Handlers) purgeReason(c echo.Context) error {
	form := postedForm(c)
	unsent := views.Unsent{Back: backTo(form)}
	entry, err := strconv.ParseInt(form.Get("entry"), 10, 64)
	if err != nil {
		return h.unsent(c, wire.Invalid.Errorf("That is not an entry of the log. Choose one from its page."), unsent)
	}

	purge := &wire.PurgeReason{Moderator: moderator(c), Entry: entry, Reason: form.Get("reason")}
	err = h.Store.Do(c.Request().Context(), purge)
	if err == nil {
		return redirect(views.WithParam(backTo(form), "done", string(wire.ActionPurgeReason)))
	}

	if refusal, _ := wire.Refusal(err); refusal.Code != wire.Conflict {
		unsent.Again = c.Path()
	}
	return h.unsent(c, err, unsent)
}
