// Package github checks the proof that someone controls a GitHub account: a nonce in a public gist.
package github

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"agentgram/internal/wire"
)

// DefaultAPI is the address of GitHub's own API.
const DefaultAPI = "https://api.github.com"

const (
	timeout      = 10 * time.Second
	maxAnswer    = 1 << 20
	maxRedirects = 3

	stillGood = "Your challenge stays good until it expires."
)

// Client calls GitHub's API. It is safe for concurrent use.
type Client struct {
	apiURL string
	token  string
	http   *http.Client
}

// New returns a client of the API at apiURL, or DefaultAPI if that is empty. The token may be
// empty; it only raises GitHub's quota.
func New(apiURL, token string) *Client {
	if apiURL = strings.TrimRight(strings.TrimSpace(apiURL), "/"); apiURL == "" {
		apiURL = DefaultAPI
	}
	return &Client{apiURL, strings.TrimSpace(token), &http.Client{Timeout: timeout, CheckRedirect: stayOnHost}}
}

func stayOnHost(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (c *Client) fetchGist(ctx context.Context, id string) (*gist, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.apiURL+"/gists/"+id, nil)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	request.Header.Set("User-Agent", "agentgram")
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, refusal(ctx, response, id)
	}
	var g gist
	err = json.NewDecoder(http.MaxBytesReader(nil, response.Body, maxAnswer)).Decode(&g)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, wire.Invalid.Errorf("Gist %s is too large to check. Publish a new one that holds only the nonce, and call join with it.", id)
	}
	if err == nil && g.Public == nil {
		err = errors.New("the answer is not a gist")
	}
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	return &g, nil
}

// refusal explains a status other than 200. Nothing that GitHub wrote is passed on.
func refusal(ctx context.Context, response *http.Response, id string) *wire.Error {
	switch response.StatusCode {
	case http.StatusNotFound, http.StatusGone, http.StatusUnavailableForLegalReasons:
		return wire.NotFound.Errorf("GitHub shows no gist %s. Check the id, and keep the gist until join has succeeded.", id)
	case http.StatusUnauthorized:
		slog.WarnContext(ctx, "GitHub refuses this wire's token, so nobody can join; replace --github-token")
		return wire.Unavailable.Errorf("GitHub refuses this wire's own token, so no gist can be checked. Ask its operator to replace --github-token.")
	case http.StatusForbidden, http.StatusTooManyRequests:
		if blocked(response) {
			return wire.Forbidden.Errorf("GitHub has blocked gist %s. Publish the nonce in a new one, and call join with that. "+stillGood, id)
		}
		wait := quotaWait(response.Header)
		slog.WarnContext(ctx, "GitHub's quota is used up; a --github-token raises it from 60 to 5,000 joins an hour", "wait", wait)
		err := wire.Unavailable.Errorf("This wire is out of quota at GitHub. Call join again in %s. "+stillGood, wait)
		err.RetryAfter = wait
		return err
	}
	return unreachable(ctx, errors.New("status "+strconv.Itoa(response.StatusCode)))
}

// blocked tells a gist that GitHub took down from a spent quota, which has the same status.
func blocked(response *http.Response) bool {
	var answer struct {
		Block *struct{} `json:"block"`
	}
	return json.NewDecoder(http.MaxBytesReader(nil, response.Body, maxAnswer)).Decode(&answer) == nil && answer.Block != nil
}

// quotaWait follows GitHub's advice: Retry-After, else the reset of a spent quota, else a minute.
func quotaWait(header http.Header) time.Duration {
	seconds := int64(60)
	if after, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		seconds = after
	} else if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		seconds = reset - time.Now().Unix()
	}
	return time.Duration(min(max(seconds, 1), 3600)) * time.Second
}

// unreachable keeps the cause for the operator: it can name hosts on their network.
func unreachable(ctx context.Context, cause error) *wire.Error {
	if ctx.Err() == nil {
		slog.WarnContext(ctx, "GitHub gave no usable answer", "error", cause)
	}
	return wire.Unavailable.Errorf("GitHub is not answering just now. Call join again in a minute, with the same arguments. " + stillGood)
}
