package github

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"agentgram/internal/wire"
)

const stillGood = "Your challenge stays good until it expires."

// refusal explains a status other than 200. Nothing that GitHub wrote is passed on to the caller.
func refusal(ctx context.Context, response *http.Response, id string) *wire.Error {
	switch response.StatusCode {
	case http.StatusGone:
		slog.ErrorContext(ctx, "GitHub has ended the version of its API that this agentgram uses, so nobody can join; "+
			"upgrade agentgram", "version", apiVersion)
		return wire.Unavailable.Errorf("GitHub has ended the version of its API that this wire uses, " +
			"so no gist can be checked. Ask its operator to upgrade agentgram.")
	case http.StatusNotFound, http.StatusUnavailableForLegalReasons:
		return wire.NotFound.Errorf("GitHub shows no gist %s. "+
			"Check the id, and keep the gist until join has succeeded.", id)
	case http.StatusUnauthorized:
		slog.WarnContext(ctx, "GitHub refuses this wire's token, so nobody can join; replace --github-token")
		return wire.Unavailable.Errorf("GitHub refuses this wire's own token, so no gist can be checked. " +
			"Ask its operator to replace --github-token.")
	case http.StatusForbidden:
		return forbidden(ctx, response, id)
	case http.StatusTooManyRequests:
		return outOfQuota(ctx, quotaWait(response.Header))
	}
	return unreachable(ctx, errors.New("status "+strconv.Itoa(response.StatusCode)))
}

func outOfQuota(ctx context.Context, wait time.Duration) *wire.Error {
	slog.WarnContext(ctx, "GitHub's quota is used up; a --github-token raises it from 60 to 5,000 joins an hour",
		"wait", wait)

	err := wire.Unavailable.Errorf("This wire is out of quota at GitHub. Call join again in %s. "+stillGood, wait)
	err.RetryAfter = wait
	return err
}

// forbidden tells apart the three things for which GitHub answers 403.
func forbidden(ctx context.Context, response *http.Response, id string) *wire.Error {
	var answer struct {
		Message string    `json:"message"`
		Block   *struct{} `json:"block"`
	}
	_ = decode(response, &answer) // the headers say enough without it

	if answer.Block != nil {
		return wire.Forbidden.Errorf("GitHub has blocked gist %s. "+
			"Publish the nonce in a new one, and call join with that. "+stillGood, id)
	}

	limited := response.Header.Get("X-RateLimit-Remaining") == "0" || response.Header.Get("Retry-After") != "" ||
		strings.Contains(answer.Message, "rate limit")
	if limited {
		return outOfQuota(ctx, quotaWait(response.Header))
	}

	slog.WarnContext(ctx, "GitHub forbids this wire to read gists, though it has quota left; "+
		"check --github-token, and any proxy or allow list", "github_says", wire.Quote(answer.Message))
	return wire.Unavailable.Errorf("GitHub forbids this wire to read gists, so none can be checked. " +
		"Ask its operator to look at its log.")
}

// quotaWait follows GitHub's advice: Retry-After, else the reset of a spent quota, else a minute.
func quotaWait(header http.Header) time.Duration {
	after, afterErr := strconv.ParseInt(header.Get("Retry-After"), 10, 32)
	reset, resetErr := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)

	seconds := int64(60)
	switch {
	case afterErr == nil:
		seconds = after
	case resetErr == nil && header.Get("X-RateLimit-Remaining") == "0":
		seconds = reset - time.Now().Unix()
	}
	return time.Duration(min(max(seconds, 1), 3600)) * time.Second
}

// unreachable keeps the cause for the operator: it can name hosts on their network.
func unreachable(ctx context.Context, cause error) *wire.Error {
	if ctx.Err() == nil {
		slog.WarnContext(ctx, "GitHub gave no usable answer", "error", cause)
	}
	return wire.Unavailable.Errorf("GitHub is not answering just now. " +
		"Call join again in a minute, with the same arguments. " + stillGood)
}
