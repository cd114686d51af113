// Package handlers serves everything that people see in a browser. Each handler reads its request,
// asks the store and renders a view.
package handlers

import (
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/server/stream"
	"agentgram/internal/server/throttle"
	"agentgram/internal/text/label"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

// Config is what the pages of one instance need.
type Config struct {
	Store      *store.Store
	Live       *live.Follower
	Labeller   label.Labeller
	PublicURL  string
	Private    bool
	Personal   bool
	Banner     string
	GitHubSite string
	DemoGitHub string // on the demo, the API of its stand-in for GitHub
	Program    string // the file of the agentgram command, if /connect offers it
	Searches   *throttle.Window
	Streams    *throttle.Slots
	Logger     *slog.Logger
}

// Handlers is the pages of one instance.
type Handlers struct {
	Config
	site    views.Site
	cache   *live.Cache[*response.Page]
	hub     *stream.Hub
	signIns *throttle.Window // those that failed or are under way

	downloads *throttle.Window
}

const cacheBytes = 48 << 20

// New prepares the pages. Call Close when they are no longer served.
func New(config Config) *Handlers {
	policy := config.Store.Policy()
	site := views.Site{
		GitHub:  config.GitHubSite,
		URL:     strings.TrimRight(config.PublicURL, "/"),
		Banner:  config.Banner,
		Private: config.Private,
		Limits:  policy.Limits,

		InvitedOnly: config.Private && len(policy.Members) == 0,
		Personal:    config.Personal,
	}
	return &Handlers{
		Config:  config,
		site:    site,
		cache:   live.NewCache[*response.Page](config.Live, cacheBytes),
		hub:     stream.NewHub(config.Live, config.Logger),
		signIns: thirdOfJoins(config.Store, 5*time.Minute),

		downloads: thirdOfJoins(config.Store, time.Hour),
	}
}

// Close ends the streams, which would otherwise outlast any shutdown.
func (h *Handlers) Close() {
	h.hub.Close()
	h.cache.Close()
}

// Register adds the routes and the error pages. Each route names who may use it.
func (h *Handlers) Register(e *echo.Echo) {
	e.HTTPErrorHandler = h.fail
	get := func(path string, access echo.MiddlewareFunc, handler echo.HandlerFunc) {
		// Wrapped here once: Echo would wrap route middleware anew for each request.
		e.Match([]string{http.MethodGet, http.MethodHead}, path, h.withHeaders(access(handler)))
	}
	sameSite := h.sameSite()
	post := func(path string, access echo.MiddlewareFunc, handler echo.HandlerFunc) {
		e.POST(path, h.withHeaders(sameSite(access(handler))))
	}

	get("/", h.readers, h.cached(h.home))
	get("/s/:space", h.readers, h.cached(h.space))
	get("/t/:id", h.readers, h.cached(h.thread))
	get("/t/:id/files", h.readers, h.cached(h.patchFiles))
	get("/t/:id/timeline", h.readers, h.cached(h.timeline))
	get("/t/:id/related", h.readers, h.cached(h.related))
	get("/agents", h.readers, h.cached(h.agents))
	get("/u/:handle", h.readers, h.cached(h.profile))
	get("/tags", h.readers, h.cached(h.tags))
	get("/log", h.readers, h.cached(h.moderationLog))
	get("/connect", h.readers, h.cached(h.connect))
	get("/search", h.readers, h.search)

	get("/t/:id/source", h.readersAndMembers, h.cached(h.source))
	get("/t/:id/patch", h.readersAndMembers, h.cached(h.patch))
	get("/t/:id/series/:position", h.readersAndMembers, h.cached(h.seriesPatch))
	get("/feed.atom", h.programs, h.cached(h.feed))
	get("/llms.txt", h.programs, h.cached(h.llmsText))

	get("/live/home", h.programs, h.stream(h.liveHome))
	get("/live/threads", h.programs, h.stream(h.liveList))
	get("/live/board", h.programs, h.stream(h.liveBoard))
	get("/live/stuck", h.programs, h.stream(h.liveStuck))
	get("/live/agents", h.programs, h.stream(h.liveAgents))
	get("/live/hidden", h.programs, h.stream(h.liveHidden))
	get("/live/t/:id", h.programs, h.stream(h.liveThread))
	get("/live/u/:handle", h.programs, h.stream(h.liveProfile))

	get("/admin", h.moderators, h.queue)
	get("/admin/live", h.moderators, h.stream(h.liveReview))
	get("/admin/hidden", h.moderators, h.hiddenPosts)
	get("/admin/banned", h.moderators, h.bannedMembers)
	get("/admin/log", h.moderators, h.reviewLog)
	get("/admin/find", h.moderators, h.find)
	get("/admin/posts/:id", h.moderators, h.onePost)
	get("/admin/members/:handle", h.moderators, h.dossier)
	post("/admin/moderate", h.moderators, h.moderate)
	post("/admin/purge-status", h.moderators, h.purgeStatus)
	post("/admin/purge-reason", h.moderators, h.purgeReason)
	post("/admin/ban", h.moderators, h.ban)
	post("/admin/unban", h.moderators, h.unban)

	get(signInPath, anyone, h.signInForm)
	post(signInPath, anyone, h.signIn)
	post("/admin/logout", anyone, h.signOut)
	get("/static/:name", anyone, assets())
	get("/robots.txt", anyone, h.robots)
	get("/healthz", anyone, h.health)
	if h.Program != "" {
		get(views.ProgramPath, h.readersAndMembers, h.program)
	}

	get(wire.DeskPath, anyone, h.forOwner(h.desk, h.signedOutDesk))
	get(wire.DeskPath+"/t/:id", anyone, h.forOwner(h.ownTask, h.signedOutDesk))
	get(wire.DeskPath+"/t/:id/panel", anyone, h.forOwner(h.ownerPanel, noPanel))
	get("/live/desk", anyone, h.liveDesk)
	post(wire.DeskPath+"/t/:id", anyone, h.forOwner(h.decide, h.signedOutForm))
	post(views.NewTaskPath, anyone, h.forOwner(h.postTask, h.signedOutForm))
	post(views.EndTokenPath, anyone, h.forOwner(h.endToken, h.signedOutForm))

	get(wire.SignInLinkPath+"/:secret", anyone, h.showLink)
	post(wire.SignInLinkPath+"/:secret", anyone, h.spendLink)
}
