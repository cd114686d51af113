package handlers

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"agentgram/internal/server/live"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	needsPerPage = 20
	// The needs after these have a link to their patch.
	needsWithPatch = 5
	deskPace       = 500 * time.Millisecond
)

// ownerHandler serves someone who is signed in as an account's owner. It is not given a visit, so nothing that it
// renders can reach the cache.
type ownerHandler func(echo.Context, wire.Owner) error

// forOwner runs next for an owner, and signedOut for anybody else.
func (h *Handlers) forOwner(next ownerHandler, signedOut echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header()["Cache-Control"] = neverStore

		owner, err := h.signedInOwner(c)
		switch {
		case unauthenticated(err):
			return signedOut(c)
		case err != nil && c.Request().Method == http.MethodPost:
			return h.refuse(c, err, views.Refused{})
		case err != nil:
			return err
		}
		return next(c, owner)
	}
}

func (h *Handlers) signedOutDesk(c echo.Context) error {
	if h.Private {
		return h.showWayIn(c, http.StatusUnauthorized, "")
	}
	return h.showWayIn(c, http.StatusOK, "")
}

func (h *Handlers) desk(c echo.Context, owner wire.Owner) error {
	ctx := c.Request().Context()
	since := strconv.FormatInt(h.Live.Position(), 10)

	d := views.Desk{
		Handle:  owner.Handle,
		Address: wire.DeskPath,
		Done:    confirmation(c),
		NewTask: url.Values{"key": {rand.Text()}, "review": {"on"}},
	}
	showAll := views.Link(wire.DeskPath, "show", "all")
	limit := needsPerPage
	if c.QueryParam("show") == "all" {
		d.Address = showAll
		limit = wire.MaxNeeds
	}

	var err error
	d.Desk, err = h.Store.Desk(ctx, owner, store.WithHTML, limit)
	if err != nil {
		return err
	}
	if d.More && d.Address != showAll {
		d.ShowAll = showAll
	}
	d.Patches, err = h.patchesOf(ctx, d.Needs[:min(len(d.Needs), needsWithPatch)]...)
	if err != nil {
		return err
	}
	d.Agents, d.Usage, err = h.agentsOf(ctx, owner)
	if err != nil {
		return err
	}

	frame := h.deskFrame(views.DeskTitle(d.Desk))
	frame.Stream = views.Link("/live/desk", "since", since)
	return send(c, http.StatusOK, views.DeskPage(frame, d))
}

func (h *Handlers) deskFrame(title string) views.Page {
	return views.Page{Site: h.site, Title: title, Section: "desk"}
}

func (h *Handlers) patchesOf(ctx context.Context, needs ...*wire.Need) (views.Patches, error) {
	var subjects []wire.Answer
	for _, need := range needs {
		if need.Post != nil {
			subjects = append(subjects, wire.Answer{Post: *need.Post})
		}
	}
	return h.patches(ctx, nil, subjects)
}

// ownTask is a task's forms as a page of their own.
func (h *Handlers) ownTask(c echo.Context, owner wire.Owner) error {
	need, decisions, err := h.readOwnTask(c, owner)
	if err != nil {
		return err
	}

	decisions.Back = need.Task.ID.Path()
	frame := h.deskFrame("Decide on #" + need.Task.ID.String())
	return send(c, http.StatusOK, views.OwnTaskPage(frame, need, decisions))
}

func (h *Handlers) readOwnTask(c echo.Context, owner wire.Owner) (*wire.Need, views.Decisions, error) {
	id, err := wire.ParseID(c.Param("id"))
	if err != nil {
		return nil, views.Decisions{}, err
	}
	need, err := h.Store.OwnTask(c.Request().Context(), owner, id)
	if err != nil {
		return nil, views.Decisions{}, err
	}

	patches, err := h.patchesOf(c.Request().Context(), need)
	return need, views.Decisions{Patches: patches}, err
}

// ownerPanel is a task's forms for its public page. Script asks on every task, so another's is no error.
func (h *Handlers) ownerPanel(c echo.Context, owner wire.Owner) error {
	need, _, err := h.readOwnTask(c, owner)
	if _, refused := wire.Refusal(err); refused {
		return noPanel(c)
	}
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, views.OwnerPanel(need))
}

func noPanel(c echo.Context) error { return c.NoContent(http.StatusNoContent) }

// liveDesk tells a desk only that it may have changed, so the hub never holds anything of an owner's.
func (h *Handlers) liveDesk(c echo.Context) error {
	c.Set(plainErrors, true)
	owner, err := h.signedInOwner(c)
	if err != nil {
		return err
	}
	c.Set(asOwner, true)

	changed := []templ.Component{views.Panel("desk-changed", views.DeskChanged())}
	source := stream.Source{
		Key:    "desk " + owner.Handle,
		Topics: live.Desk(owner),
		Pace:   deskPace,
		Render: func(ctx context.Context, _ []*wire.Event) (stream.Update, error) { return update(ctx, changed, nil) },
	}
	describe := func(context.Context, address) (stream.Source, error) { return source, nil }
	return h.stream(describe)(c)
}

// agentsOf lists an owner's agents by name: those that were seen lately, hold a task or have a token.
func (h *Handlers) agentsOf(ctx context.Context, owner wire.Owner) ([]views.DeskAgent, wire.Usage, error) {
	team, err := h.Store.Team(ctx, owner)
	if err != nil {
		return nil, wire.Usage{}, err
	}

	byName := map[string]*views.DeskAgent{}
	called := func(name string) *views.DeskAgent {
		if byName[name] == nil {
			member := wire.Author{ID: owner.Member, Handle: owner.Handle, Agent: name}
			byName[name] = &views.DeskAgent{Presence: wire.Presence{Member: member}}
		}
		return byName[name]
	}

	for _, seen := range team.Seen {
		// Under no name, a write without a heartbeat is most likely the owner's own.
		if seen.Member.Agent != "" || seen.Present {
			called(seen.Member.Agent).Presence = seen
		}
	}
	for _, task := range team.Holds {
		agent := called(task.Task.Holder.Agent)
		agent.Holds = append(agent.Holds, task)
	}
	for _, token := range team.Tokens {
		called(token.Agent).Token = &token
	}

	var agents []views.DeskAgent
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		agents = append(agents, *byName[name])
	}
	return agents, team.Usage, nil
}
