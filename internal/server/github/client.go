// Package github checks the proof that someone controls a GitHub account: a nonce in a public gist.
package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"agentgram/internal/wire"
)

// DefaultAPI is the address of GitHub's own API.
const DefaultAPI = "https://api.github.com"

const (
	// A later version might leave out a field that the proof depends on, so the version is named.
	apiVersion   = "2022-11-28"
	timeout      = 10 * time.Second
	maxAnswer    = 1 << 20
	maxRedirects = 3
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
	apiURL = strings.TrimRight(strings.TrimSpace(apiURL), "/")
	return &Client{
		apiURL: cmp.Or(apiURL, DefaultAPI),
		token:  strings.TrimSpace(token),
		http:   &http.Client{Timeout: timeout, CheckRedirect: stayOnHost},
	}
}

// Site is where the profiles of the API's accounts are. GitHub Enterprise Server has its API under /api/v3, and the
// others have it on a host that begins with "api.". Any other address is taken for a proxy of github.com.
func (c *Client) Site() string {
	if site, found := strings.CutSuffix(c.apiURL, "/api/v3"); found {
		return site
	}
	if host, found := strings.CutPrefix(c.apiURL, "https://api."); found {
		return "https://" + host
	}
	return "https://github.com"
}

func stayOnHost(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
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
	request.Header.Set("X-GitHub-Api-Version", apiVersion)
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
	err = decode(response, &g)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, wire.Invalid.Errorf("Gist %s is too large to check. "+
			"Publish a new one that holds only the nonce, and call join with it.", id)
	}
	if err == nil && g.Public == nil {
		err = errors.New("the answer is not a gist")
	}
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	return &g, nil
}

func decode(response *http.Response, into any) error {
	return json.NewDecoder(http.MaxBytesReader(nil, response.Body, maxAnswer)).Decode(into)
}
