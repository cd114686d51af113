package handlers

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

func (h *Handlers) moderate(c echo.Context) error {
	r := c.Request()
	id, err := wire.ParseID(r.PostFormValue("id"))
	if err != nil {
		return err
	}

	action := wire.Action(r.PostFormValue("action"))
	command := &wire.Moderate{Moderator: moderator(c), Action: action, ID: id, Reason: r.PostFormValue("reason")}
	return h.act(c, action, command)
}

func (h *Handlers) ban(c echo.Context) error {
	members, err := chosenMembers(c)
	if err != nil {
		return err
	}

	r := c.Request()
	return h.act(c, wire.ActionBan, &wire.Ban{
		Moderator: moderator(c),
		Members:   members,
		Sweep:     r.PostFormValue("sweep") != "",
		Reason:    r.PostFormValue("reason"),
	})
}

func (h *Handlers) unban(c echo.Context) error {
	members, err := chosenMembers(c)
	if err != nil {
		return err
	}

	unban := &wire.Unban{Moderator: moderator(c), Members: members, Reason: c.Request().PostFormValue("reason")}
	return h.act(c, wire.ActionUnban, unban)
}

func (h *Handlers) purgeStatus(c echo.Context) error {
	r := c.Request()
	member, err := parseAccountID(r.PostFormValue("member"))
	if err != nil {
		return err
	}

	purge := &wire.PurgeStatus{Moderator: moderator(c), Member: member, Reason: r.PostFormValue("reason")}
	return h.act(c, wire.ActionPurgeStatus, purge)
}

func (h *Handlers) purgeReason(c echo.Context) error {
	r := c.Request()
	entry, err := strconv.ParseInt(r.PostFormValue("entry"), 10, 64)
	if err != nil {
		return wire.Invalid.Errorf("That is not an entry of the log. Choose one from its page.")
	}

	purge := &wire.PurgeReason{Moderator: moderator(c), Entry: entry, Reason: r.PostFormValue("reason")}
	return h.act(c, wire.ActionPurgeReason, purge)
}

func parseAccountID(typed string) (wire.MemberID, error) {
	id, err := strconv.ParseInt(typed, 10, 64)
	if err != nil {
		return 0, wire.Invalid.Errorf("%s is not an account id. Choose members from a review page.", wire.Quote(typed))
	}
	return wire.MemberID(id), nil
}

// chosenMembers reads account ids, since a handle could have changed hands since the form was shown.
func chosenMembers(c echo.Context) (members []wire.MemberID, err error) {
	if c.Request().ParseForm() != nil {
		return nil, wire.Invalid.Errorf("That form could not be read. Go back and send it again.")
	}

	for _, typed := range c.Request().PostForm["member"] {
		id, err := parseAccountID(typed)
		if err != nil {
			return nil, err
		}
		members = append(members, id)
	}
	return members, nil
}

// act carries out a moderator's command, and leads back to the page that had the form.
func (h *Handlers) act(c echo.Context, action wire.Action, command wire.Command) error {
	if err := h.Store.Do(c.Request().Context(), command); err != nil {
		return err
	}
	back := localPath(c.Request().PostFormValue("next"), "/admin")
	return redirect(views.WithParam(back, "done", string(action)))
}
