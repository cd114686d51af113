package personal

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"agentgram/internal/wire"
)

// LinkNote goes with a sign-in link wherever one is shown.
const LinkNote = "That link signs you in. It works once, within five minutes."

// SignInLink asks the wire for a link that signs a browser in, and leads to the page at path.
// It is a secret, to be shown only on a terminal.
func (w Wire) SignInLink(ctx context.Context, path string) (string, error) {
	link, err := w.requestLink(ctx)
	if err != nil {
		return "", fmt.Errorf("get a sign-in link: %w", err)
	}

	pages, err := w.Pages() // the request may have started the wire on another port
	if err != nil {
		return "", err
	}
	if path != "/" {
		link += "?next=" + path
	}
	return pages.URL() + link, nil
}

func (w Wire) requestLink(ctx context.Context) (string, error) {
	pages, err := w.Pages()
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, Origin+wire.SignInLinkPath, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+pages.Key)

	client := http.Client{Transport: w.Transport(), Timeout: time.Minute}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the wire answered %s: run `agentgram personal stop`, and try again", response.Status)
	}
	link, err := io.ReadAll(response.Body)
	return string(link), err
}
