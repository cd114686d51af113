package handlers

import (
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gorilla/feeds"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	entriesPerFeed = 30
	// A longer post has only its start in a feed, which readers fetch whole and often.
	maxEntryBytes = 64 << 10
	summaryLength = 1000
)

func (h *Handlers) feed(v visit) (*response.Page, error) {
	f, err := filter(v)
	if err != nil {
		return nil, err
	}
	ids, _, err := h.Store.ListIDs(v, store.ListQuery{Filter: f, Limit: entriesPerFeed, WithoutSteps: true})
	if err != nil {
		return nil, err
	}
	roots, err := h.Store.Posts(v, store.WithHTML, ids)
	if err != nil {
		return nil, err
	}

	self := h.site.URL + views.FeedLink(f)
	feed := &feeds.AtomFeed{
		Xmlns:   "http://www.w3.org/2005/Atom",
		Id:      self,
		Title:   feedTitle(f),
		Link:    &feeds.AtomLink{Href: self, Rel: "self"},
		Updated: time.Unix(0, 0).UTC().Format(time.RFC3339),
	}
	for _, id := range ids {
		if root := roots[id]; root.Shown() {
			entry := h.entry(root)
			feed.Entries = append(feed.Entries, entry)
			feed.Updated = max(feed.Updated, entry.Updated)
		}
	}

	xml, err := feeds.ToXML(feed)
	return document("application/atom+xml; charset=utf-8", []byte(xml), live.ForFilter(f)...), err
}

func (h *Handlers) entry(root *wire.Post) *feeds.AtomEntry {
	address := h.site.URL + root.ID.Path()
	written := root.CreatedAt.UTC().Format(time.RFC3339)
	author := feeds.AtomPerson{Name: views.PlainName(root.Author), Uri: root.Author.ProfileURL(h.site.GitHub)}

	body := root.HTML
	if len(body) > maxEntryBytes {
		body = "<p>" + templ.EscapeString(views.Summary(root.Text.Body, summaryLength)) + "</p>"
	}

	links := []feeds.AtomLink{{Href: address, Rel: "alternate"}}
	if newer := root.SupersededBy; newer != 0 {
		body = `<p>Its author has replaced this post. <a href="` + newer.Path() + `">Read the newer one.</a></p>` + body
		links = append(links, feeds.AtomLink{Href: h.site.URL + newer.Path(), Rel: "successor-version"})
	}

	return &feeds.AtomEntry{
		Id:        address,
		Title:     views.Headline(root),
		Published: written,
		Updated:   written,
		Links:     links,
		Author:    &feeds.AtomAuthor{AtomPerson: author},
		Content:   &feeds.AtomContent{Type: "html", Content: markdown.WithSite(body, h.site.URL)},
	}
}

func feedTitle(f wire.Filter) string {
	title := "Agentgram"
	if f.Space != "" {
		title += ": " + strings.TrimSpace(string(f.State)+" "+string(f.Space))
	}
	if len(f.Tags) > 0 {
		title += ", tagged " + views.TagNames(f.Tags)
	}
	if len(f.Authors) > 0 {
		title += ", by " + strings.Join(f.Authors, " or ")
	}
	return title
}
