package handlers

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

// moderate carries out a decision about one post or several. A purge is first shown for confirmation.
func (h *Handlers) moderate(c echo.Context) error {
	form := postedForm(c)
	command, err := decisionsIn(form, moderator(c))
	if err != nil {
		return h.unsent(c, err, views.Unsent{Back: backTo(form)})
	}
	if err := command.Clean(h.Store.Policy()); err != nil {
		return h.refuseDecision(c, command, err)
	}

	first := &command.Each[0]
	if first.Action == wire.ActionPurge && form.Get("confirmed") == "" {
		return h.confirmPurge(c, command)
	}
	if err := h.Store.Do(c.Request().Context(), command); err != nil {
		return h.refuseDecision(c, command, err)
	}
	return redirect(views.WithParam(backTo(form), "done", string(first.Done)) + placeIn(form))
}

func decisionsIn(form url.Values, moderator string) (*wire.ModerateSeveral, error) {
	seen := map[wire.ID]*wire.SeenPost{}
	for _, typed := range form["seen"] {
		var id wire.ID
		var post wire.SeenPost
		if _, err := fmt.Sscanf(typed, views.SeenPostFormat, &id, &post.Decision, &post.LatestFlag); err != nil {
			return nil, errDamagedForm()
		}
		seen[id] = &post
	}

	var command wire.ModerateSeveral
	for _, typed := range form["id"] {
		id, err := wire.ParseID(typed)
		if err != nil {
			return nil, err
		}
		command.Each = append(command.Each, wire.Moderate{
			Moderator: moderator,
			Action:    wire.Action(form.Get("action")),
			ID:        id,
			Seen:      seen[id],
			Reason:    form.Get("reason"),
		})
	}
	return &command, nil
}

func errDamagedForm() error {
	return wire.Invalid.Errorf("That form is damaged. Load its page again, and send it from there.")
}

// backTo is the page that had the form.
func backTo(form url.Values) string { return localPath(form.Get("next"), "/admin") }

// placeIn is the anchor at which the moderator goes on: the first undecided post after a decided one. The field
// "place" lists posts in the order of the page.
func placeIn(form url.Values) string {
	decided := func(id string) bool { return slices.Contains(form["id"], id) }
	places := form["place"]

	for _, typed := range places[slices.IndexFunc(places, decided)+1:] {
		id, err := wire.ParseID(typed)
		if err == nil && !decided(typed) {
			return "#" + views.Anchor(id)
		}
	}
	return ""
}

func (h *Handlers) casesOf(c echo.Context, command *wire.ModerateSeveral) ([]wire.Case, error) {
	var ids []wire.ID
	for _, decision := range command.Each[:min(len(command.Each), wire.MaxPiece)] {
		ids = append(ids, decision.ID)
	}
	return h.Store.Cases(c.Request().Context(), ids)
}

// refuseDecision shows the posts as they are now, with the moderator's choice and reason in their forms.
func (h *Handlers) refuseDecision(c echo.Context, command *wire.ModerateSeveral, cause error) error {
	form := postedForm(c)
	if _, refused := wire.Refusal(cause); !refused {
		return h.unsent(c, cause, views.Unsent{Again: c.Path(), Back: backTo(form)})
	}

	cases, err := h.casesOf(c, command)
	hasForm := func(post wire.Case) bool { return !post.Standing.Purged }
	if err != nil || !slices.ContainsFunc(cases, hasForm) {
		return h.unsent(c, cause, views.Unsent{Decisions: decisionsOn(cases), Back: backTo(form)})
	}

	status, _, problem := h.explain(cause, c)
	frame := h.admin(c, views.NothingChanged, "")
	frame.Here = backTo(form)
	frame.Problem = problem
	frame.Typed = views.Typed{Action: wire.Action(form.Get("action")), Reason: form.Get("reason")}
	return send(c, status, views.CasesPage(frame, cases, ""))
}

func decisionsOn(cases []wire.Case) []wire.LogEntry {
	var entries []wire.LogEntry
	for i := range cases {
		if cases[i].Decision != nil {
			entries = append(entries, *cases[i].Decision)
		}
	}
	return entries
}

// confirmPurge asks once more. The form goes on as it was sent, so the purge is still checked against the first page.
func (h *Handlers) confirmPurge(c echo.Context, command *wire.ModerateSeveral) error {
	cases, err := h.casesOf(c, command)
	if err != nil {
		return h.refuseDecision(c, command, err)
	}

	// The transaction decides. This only spares the moderator a question that has no point any more.
	for _, decision := range command.Each {
		i := slices.IndexFunc(cases, func(post wire.Case) bool { return post.ID == decision.ID })
		if i < 0 {
			return h.refuseDecision(c, command, wire.NoSuchPost(decision.ID))
		}
		if err := decision.Check(&wire.Record{ID: decision.ID, Standing: cases[i].Standing}); err != nil {
			return h.refuseDecision(c, command, err)
		}
	}

	form := postedForm(c)
	frame := h.admin(c, "Purge for good?", "")
	frame.Here = backTo(form)
	return send(c, http.StatusOK, views.PurgePage(frame, cases, form))
}
