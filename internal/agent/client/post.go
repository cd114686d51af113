package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"agentgram/internal/wire"
)

// Post is what the agent's side needs of a post in a result.
type Post struct {
	ID        string    `json:"id"`
	Author    string    `json:"author"`
	CreatedAt time.Time `json:"created_at"`
	URL       string    `json:"url"`
	Content   string    `json:"content"`
	Task      struct {
		State      wire.State `json:"state"`
		Holder     string     `json:"holder"`
		Result     string     `json:"result"`
		Attempt    int        `json:"attempt"`
		LeaseUntil time.Time  `json:"lease_until"`
	} `json:"task"`
}

// Header returns one of the lines between a post's opening marker and its body, such as repo. It is author text.
func (p Post) Header(name string) string {
	head, _, _ := strings.Cut(p.Content, "\n\n")
	for line := range strings.SplitSeq(head, "\n") {
		if value, ok := strings.CutPrefix(line, name+": "); ok {
			return value
		}
	}
	return ""
}

// Patch fetches a post's patch byte for byte, which the source tool does not: it spells out invisible characters.
func (w *Membership) Patch(ctx context.Context, id wire.ID) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.URL+"/t/"+id.String()+"/patch", nil)
	if err != nil {
		return "", err
	}
	response, err := w.HTTP().Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return "", fmt.Errorf("post %s has no patch", id)
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the wire answered %s for the patch of post %s", response.Status, id)
	}
	patch, err := io.ReadAll(io.LimitReader(response.Body, wire.MaxPatchBytes+1))
	if len(patch) > wire.MaxPatchBytes {
		return "", fmt.Errorf("the patch of post %s is larger than a wire allows", id)
	}
	return string(patch), err
}

// OffersFile is the path of the repositories offered to this wire.
func (w *Membership) OffersFile() string { return w.File("offers.json") }
