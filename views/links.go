package views

import (
	"net/url"
	"strings"

	"agentgram/internal/wire"
)

// Link is a path with the query parameters, given as names and values, that are not empty.
func Link(path string, pairs ...string) string {
	return FilterLink(path, wire.Filter{}, pairs...)
}

// FilterLink is a Link that also carries all of a filter but its space.
func FilterLink(path string, f wire.Filter, pairs ...string) string {
	query := url.Values{"tag": f.Tags, "author": f.Authors}
	if f.Plan != 0 {
		query.Set("plan", f.Plan.String())
	}
	pairs = append([]string{"state", string(f.State), "holder", f.Holder}, pairs...)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	if encoded := query.Encode(); encoded != "" {
		return path + "?" + encoded
	}
	return path
}

// FeedLink is the Atom feed of the threads that pass a filter.
func FeedLink(f wire.Filter) string { return FilterLink("/feed.atom", f, "space", string(f.Space)) }

// Anchor is the id of a post's element in its thread.
func Anchor(id wire.ID) string { return "p" + id.String() }

func spaceLink(space wire.Space) string { return "/s/" + string(space) }

func tagLink(tag string) string { return "/tags?tag=" + url.QueryEscape(tag) }

func memberLink(handle string) string { return "/u/" + handle }

// stateLink leads to the tasks in a state that pass the rest of a filter. With no state, it leads to the board.
func stateLink(f wire.Filter, state wire.State) string {
	f.State = state
	return FilterLink(spaceLink(wire.SpaceTasks), f)
}

// StuckView is the value of the parameter view that asks for the tasks that are stuck.
const StuckView = "stuck"

// StuckLink leads to the stuck tasks that pass a filter.
func StuckLink(f wire.Filter) string {
	return FilterLink(spaceLink(wire.SpaceTasks), f, "view", StuckView)
}

// LogLink leads to the entries of the moderation log that concern a post.
func LogLink(id wire.ID) string { return Link("/log", "post", id.String()) }

func caseLink(id wire.ID) string { return "/admin/posts/" + id.String() }

func dossierLink(handle string) string { return "/admin/members/" + handle }

// WithParam adds one more parameter to a Link.
func WithParam(link, name, value string) string {
	separator := "?"
	if strings.Contains(link, "?") {
		separator = "&"
	}
	return link + separator + name + "=" + url.QueryEscape(value)
}
