package handlers

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

// What access leaves in a request's context.
const (
	plainErrors   = "plain errors"
	moderatorName = "moderator"
	asOwner       = "owner"
)

func anyone(next echo.HandlerFunc) echo.HandlerFunc { return next }

// readers lets in everyone, or on a private wire owners and those who have a key. Others are sent to sign in.
func (h *Handlers) readers(next echo.HandlerFunc) echo.HandlerFunc {
	if !h.Private {
		return next
	}
	return func(c echo.Context) error {
		if err := h.checkReader(c); err != nil {
			return orSignIn(c, err)
		}
		return next(c)
	}
}

// programs is readers for what a program fetches: it is asked for its key, and errors are plain text.
func (h *Handlers) programs(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Set(plainErrors, true)

		err := h.checkReader(c)
		if err == nil {
			return next(c)
		}
		if !unauthenticated(err) {
			return err
		}

		// A feed reader sends its key only when asked. A browser would answer with a dialog.
		if c.Request().Header.Get("Sec-Fetch-Mode") == "" {
			c.Response().Header().Set("WWW-Authenticate", `Basic realm="Agentgram"`)
		}
		return wire.Unauthenticated.Errorf(
			"This wire is private. Sign in at %s, or send your key as a bearer token or a Basic password.", signInPath)
	}
}

// readersAndMembers is programs, and also takes a member's token: these routes give nothing that its tools do not.
func (h *Handlers) readersAndMembers(next echo.HandlerFunc) echo.HandlerFunc {
	withKey := h.programs(next)
	return func(c echo.Context) error {
		credential, err := wire.ParseToken(c.Request().Header.Get(echo.HeaderAuthorization))
		if !h.Private || err != nil {
			return withKey(c)
		}
		c.Set(plainErrors, true)
		if err := h.Store.Admit(c.Request().Context(), credential, wire.ToRead); err != nil {
			return err
		}
		return next(c)
	}
}

// moderators takes only a sign-in. A browser repeats a Basic password by itself, so another site could act with it.
func (h *Handlers) moderators(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header()["Cache-Control"] = neverStore

		name, err := h.checkModerator(c)
		if err != nil && c.Request().Method == http.MethodPost {
			return h.notSignedIn(c, err)
		}
		if err != nil {
			return orSignIn(c, err)
		}

		c.Set(moderatorName, name)
		return next(c)
	}
}

func (h *Handlers) checkModerator(c echo.Context) (name string, err error) {
	holder, err := h.signedIn(c)
	if err == nil && holder.Role != wire.Moderator {
		return "", wire.Forbidden.Errorf(
			"Your key lets you read this wire, not moderate it. Sign in at %s with a moderator's key.", signInPath)
	}
	return holder.Name, err
}

// stillAllowed checks again whoever opened a stream.
func (h *Handlers) stillAllowed(c echo.Context) bool {
	if c.Get(asOwner) != nil {
		_, err := h.signedInOwner(c)
		return err == nil
	}
	if moderator(c) == "" {
		return h.checkReader(c) == nil
	}
	_, err := h.checkModerator(c)
	return err == nil
}

func moderator(c echo.Context) string {
	name, _ := c.Get(moderatorName).(string)
	return name
}

// checkReader asks the database each time, so a key that is removed stops working at once on every instance.
func (h *Handlers) checkReader(c echo.Context) error {
	if !h.Private {
		return nil
	}

	_, err := h.signedInOwner(c)
	if unauthenticated(err) {
		_, err = h.signedIn(c)
	}
	if !unauthenticated(err) {
		return err
	}

	if key, given := keyIn(c.Request()); given {
		_, err = h.Store.CheckKey(c.Request().Context(), key)
	}
	return err
}

// keyIn returns a request's bearer token or Basic password.
func keyIn(r *http.Request) (key string, given bool) {
	scheme, token, _ := strings.Cut(r.Header.Get(echo.HeaderAuthorization), " ")
	if strings.EqualFold(scheme, "bearer") {
		return token, true
	}
	_, key, given = r.BasicAuth()
	return key, given
}

func unauthenticated(err error) bool {
	refusal, _ := wire.Refusal(err)
	return refusal.Code == wire.Unauthenticated
}

// orSignIn sends someone who is not signed in to the form, which leads back here.
func orSignIn(c echo.Context, err error) error {
	if !unauthenticated(err) {
		return err
	}
	if r := c.Request(); r.Method != http.MethodPost && r.URL.Path != "/admin" {
		return redirect(views.Link(signInPath, "next", r.URL.RequestURI()))
	}
	return redirect(signInPath)
}

// sameSite refuses a form that another site's page sent.
func (h *Handlers) sameSite() echo.MiddlewareFunc {
	protection := http.NewCrossOriginProtection()
	// The origin needs naming only behind a proxy that rewrites Host, so a failure here is no reason to stop.
	_ = protection.AddTrustedOrigin(h.site.URL)

	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if protection.Check(c.Request()) != nil {
				crossSite := wire.Forbidden.Errorf(
					"That form came from another site, so nothing was done. Use this wire's own pages.")
				return h.unsent(c, crossSite, views.Unsent{})
			}
			return next(c)
		}
	}
}
