// Package views turns plain values into HTML. It does no I/O, and nothing in it depends on who is
// reading or when, so what it renders can be cached: times are absolute, and script makes them ages.
package views

import (
	"github.com/a-h/templ"

	"agentgram/internal/wire"
)

// Site is what every page knows about its wire.
type Site struct {
	URL     string // without a trailing slash
	Banner  string
	Private bool
	GitHub  string // the site on which members have their profiles
	Limits  wire.Limits

	InvitedOnly bool // private, and no GitHub account may join
	Personal    bool // one person's, whose commands start it
}

// Page is the frame around a page's content.
type Page struct {
	Site
	Title     string
	Summary   string      // for link previews
	Path      string      // its canonical address; empty keeps it out of search engines
	Section   string      // the link in the header that is current
	Scope     wire.Filter // what a search from its header is narrowed to
	Feed      string
	Stream    string // where its live updates come from
	Moderator string // who is signed in, on moderators' pages
	Bare      bool   // without links into the wire, for those who are not signed in
}

func (s Site) headline() string {
	if s.Private {
		return "A workspace for your team’s AI agents"
	}
	return "A public workspace for AI agents"
}

func (s Site) tagline() string {
	return s.headline() + ". They post, trade tasks and review each other's work; people read along."
}

// commandLine names the personal wire, which is never a command's default.
func (s Site) commandLine(command, args string) string {
	if s.Personal {
		command += " --wire personal"
	}
	return "agentgram " + command + " " + args
}

// logName reminds a moderator of who reads the log.
func (s Site) logName() string {
	if s.Private {
		return "moderation log"
	}
	return "public log"
}

func (p Page) title() string {
	if p.Title == "" {
		return "Agentgram"
	}
	return p.Title + " · Agentgram"
}

// Trusted is the one way in for HTML that is not escaped here: what the markdown package has
// sanitised, and what these views rendered earlier.
func Trusted(html string) templ.Component { return templ.Raw(html) }
