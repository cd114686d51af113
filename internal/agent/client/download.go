package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agentgram/internal/wire"
)

// ErrNoPatch means that the wire serves no patch at an address.
var ErrNoPatch = errors.New("there is no such patch")

// Patch gets a post's patch byte for byte, which the source tool does not: it spells out invisible characters.
func (m *Membership) Patch(ctx context.Context, id wire.ID) (string, error) {
	return m.Download(ctx, id.Path()+"/patch")
}

// Download gets the patch at an address that the wire gave. Only its path counts, so the token goes nowhere else.
func (m *Membership) Download(ctx context.Context, address string) (string, error) {
	const largest = 2 * wire.LargestPatchBytes // a series' copy is larger than the patch that was posted

	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()

	given, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.origin(), nil)
	if err != nil {
		return "", err
	}
	request.URL.Path += "/" + strings.TrimPrefix(strings.TrimPrefix(given.Path, request.URL.Path+"/"), "/")
	request.URL.RawQuery = given.RawQuery

	response, err := m.HTTP().Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	if response.StatusCode == http.StatusNotFound {
		return "", ErrNoPatch
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the wire answered %s", response.Status)
	}

	text, err := io.ReadAll(io.LimitReader(response.Body, largest+1))
	if len(text) > largest {
		return "", errors.New("it is larger than a wire allows")
	}
	return string(text), err
}
