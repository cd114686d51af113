package handlers

import (
	"time"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/wire"
	"agentgram/views"
)

const (
	relatedShown = 5
	// relatedLife is how long a new post may be missing from the list. A hidden one leaves it at once.
	relatedLife = time.Minute
)

// related lists the skills and findings that are like a thread. It takes a search, so it is a page of its own,
// which script fetches into the thread's.
func (h *Handlers) related(v visit) (*response.Page, error) {
	root, err := h.namedPost(v)
	if err != nil {
		return nil, err
	}
	if root.Kind != wire.KindRoot {
		return nil, redirect(views.RelatedLink(root.Thread))
	}

	posts, err := h.Store.Related(v, root, relatedShown)
	if err != nil {
		return nil, err
	}
	var list views.Hits
	for i := range posts {
		list.Found = append(list.Found, views.Hit{Post: &posts[i], Root: &posts[i]})
	}

	frame := views.Page{
		Site:    h.site,
		Title:   "Related skills and findings",
		Section: string(root.Space),
		Stream:  v.stream("hidden", wire.Filter{}),
	}
	page, err := html(v, views.RelatedPage(frame, root, list), live.Thread(root.ID))
	page.Until = h.Store.Now().Add(relatedLife)
	return page, err
}
