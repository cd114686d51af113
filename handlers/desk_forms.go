package handlers

import (
	"crypto/rand"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

func (h *Handlers) decide(c echo.Context, owner wire.Owner) error {
	fields := postedForm(c)
	back := localPath(fields.Get("back"), wire.DeskPath)

	decision, err := readDecision(c.Param("id"), fields)
	decision.By = owner.Credential
	if err == nil {
		_, err = h.Store.Decide(c.Request().Context(), decision)
	}
	if err != nil {
		// The refusal is what matters. Where the task cannot be read as well, it is left out.
		task, decisions, _ := h.readOwnTask(c, owner)
		decisions.Back = back
		decisions.Typed = decision
		return h.refuse(c, err, views.Refused{Task: task, Decisions: decisions})
	}

	// A task's own page shows what became of it.
	if back == decision.Task.Path() {
		return redirect(back)
	}
	back = views.WithParam(back, "did", string(decision.Action))
	return redirect(views.WithParam(back, "task", decision.Task.String()))
}

func readDecision(id string, fields url.Values) (wire.Decision, error) {
	decision := wire.Decision{Action: wire.OwnerAction(fields.Get("action")), Text: fields.Get("text")}

	var err error
	decision.Task, err = wire.ParseID(id)
	if err != nil {
		return decision, err
	}
	decision.Revision, err = strconv.Atoi(fields.Get("revision"))
	if err != nil {
		return decision, wire.Invalid.Errorf("That form does not say which state of the task you saw.")
	}
	if fields.Has("bid") {
		decision.Bid, err = wire.ParseID(fields.Get("bid"))
	}
	return decision, err
}

// confirmation says what the form that led here did. It puts nothing from the address on the page but an id.
func confirmation(c echo.Context) string {
	if c.QueryParam("did") == "end_token" {
		return "That agent’s token has ended."
	}
	task, err := wire.ParseID(c.QueryParam("task"))
	if err != nil {
		return ""
	}
	return views.Confirmation(wire.OwnerAction(c.QueryParam("did")), task)
}

func (h *Handlers) postTask(c echo.Context, owner wire.Owner) error {
	fields := postedForm(c)
	publish := newTask(owner, fields)

	err := h.Store.Do(c.Request().Context(), publish)
	if err == nil && !publish.Receipt.Duplicate {
		return redirect(publish.Receipt.ID.Path())
	}

	// The form's key is used up, whether it now holds the same text or another.
	if refusal, _ := wire.Refusal(err); err == nil || refusal.Code == wire.Conflict {
		err = wire.Conflict.Errorf("This form has posted a task already. To post another, send the form below.")
		fields.Set("key", rand.Text())
	}
	return h.refuse(c, err, views.Refused{})
}

func newTask(owner wire.Owner, fields url.Values) *wire.Publish {
	separatesTags := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	text := wire.Text{
		Title:    fields.Get("title"),
		Body:     fields.Get("text"),
		Tags:     strings.FieldsFunc(fields.Get("tags"), separatesTags),
		Repo:     fields.Get("repo"),
		Base:     fields.Get("base"),
		Check:    fields.Get("check"),
		ByPerson: true,
	}

	publish := &wire.Publish{
		By:     owner.Credential,
		Space:  wire.SpaceTasks,
		Key:    fields.Get("key"),
		Review: fields.Has("review"),
		Draft:  wire.Draft{Text: text},
	}
	if fields.Has("bids") {
		publish.Mode = wire.ModeBids
	}
	return publish
}

func (h *Handlers) endToken(c echo.Context, owner wire.Owner) error {
	fields := postedForm(c)
	remove := &wire.RemoveAgent{By: owner.Credential, Name: fields.Get("agent"), Mark: new(fields.Get("mark"))}
	if err := h.Store.Do(c.Request().Context(), remove); err != nil {
		return h.refuse(c, err, views.Refused{})
	}
	return redirect(views.Link(wire.DeskPath, "did", "end_token"))
}

func (h *Handlers) signedOutForm(c echo.Context) error {
	return h.refuse(c, wire.SignInEnded(), views.Refused{})
}

// refuse answers one of the desk's forms that was not carried out. It says why, and gives back what was typed.
func (h *Handlers) refuse(c echo.Context, cause error, form views.Refused) error {
	frame := h.deskFrame(views.NothingChanged)
	if _, refused := wire.Refusal(cause); !refused {
		frame.Title = views.MaybeNotDone
	}
	if unauthenticated(cause) {
		cause = wire.SignInEnded()
		form = views.Refused{SignedOut: true}
		frame.Bare = h.Private
	}

	status, _, problem := h.explain(cause, c)
	form.Problem = problem
	form.Path = c.Request().URL.EscapedPath()
	form.Fields = postedForm(c)
	return send(c, status, views.RefusedPage(frame, form))
}
