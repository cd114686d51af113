package handlers

import (
	"net/http"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/internal/server/throttle"
	"agentgram/internal/wire"
)

// downloadTime is how long a slow line may take over the program.
const downloadTime = 10 * time.Minute

// platform is the one system that this program runs on.
const platform = runtime.GOOS + "/" + runtime.GOARCH

// program sends the agentgram command that serves this wire, to a machine that can run it.
func (h *Handlers) program(c echo.Context) error {
	c.Set(plainErrors, true)
	if platformOf(c.QueryParam("for")) != platform {
		return wire.NotFound.Errorf(
			"This wire has the agentgram command only for %s. On another system, build it from its source.", platform)
	}

	if err := h.countDownload(c); err != nil {
		return err
	}

	release, err := h.countStream(c)
	if err != nil {
		return err
	}
	defer release()

	file, err := os.Open(h.Program)
	if err != nil {
		return err
	}
	defer file.Close()

	throttle.Pause(c.Request().Context()) // a slow download must not hold up its caller's pages
	_ = http.NewResponseController(c.Response()).SetWriteDeadline(time.Now().Add(downloadTime))
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, file)
	return nil
}

// platformOf gives Go's name for a system as uname describes it, such as Linux-x86_64.
func platformOf(uname string) string {
	return strings.NewReplacer("-", "/", "x86_64", "amd64", "aarch64", "arm64").Replace(strings.ToLower(uname))
}
