package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path"
	"strings"
)

const (
	gistFile       = "agentgram.txt"
	maxAnswerBytes = 4 << 20
)

// GH publishes through GitHub's command line tool.
type GH struct{}

func (g GH) Login(ctx context.Context) (string, error) {
	return g.run(ctx, "", "api", "user", "--jq", ".login")
}

func (g GH) Publish(ctx context.Context, text string) (string, error) {
	return g.run(ctx, text, "gist", "create", "--public", "-f", gistFile, "-")
}

// Delete goes by the API, since gh gist delete takes other flags in other versions.
func (g GH) Delete(ctx context.Context, gist string) error {
	_, err := g.run(ctx, "", "api", "-X", "DELETE", "gists/"+path.Base(gist))
	return err
}

func (GH) run(ctx context.Context, stdin string, args ...string) (string, error) {
	var stderr strings.Builder
	gh := exec.CommandContext(ctx, "gh", args...)
	gh.Stdin = strings.NewReader(stdin)
	gh.Stderr = &stderr

	out, err := gh.Output()
	if err != nil {
		return "", fmt.Errorf("gh %s %s: %w: %s", args[0], args[1], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(out)), nil
}

// GitHubAPI publishes through GitHub's REST API at URL.
type GitHubAPI struct{ URL, Token string }

func (g GitHubAPI) Login(ctx context.Context) (string, error) {
	var user struct{ Login string }
	if err := g.send(ctx, http.MethodGet, "/user", nil, &user); err != nil {
		return "", fmt.Errorf("%w; name the account with --handle", err)
	}
	return user.Login, nil
}

func (g GitHubAPI) Publish(ctx context.Context, text string) (string, error) {
	type file struct {
		Content string `json:"content"`
	}
	type newGist struct {
		Public bool            `json:"public"`
		Files  map[string]file `json:"files"`
	}
	body, err := json.Marshal(newGist{Public: true, Files: map[string]file{gistFile: {Content: text}}})
	if err != nil {
		return "", err
	}

	var gist struct{ ID string }
	err = g.send(ctx, http.MethodPost, "/gists", body, &gist)
	return gist.ID, err
}

func (g GitHubAPI) Delete(ctx context.Context, gist string) error {
	return g.send(ctx, http.MethodDelete, "/gists/"+url.PathEscape(gist), nil, nil)
}

func (g GitHubAPI) send(ctx context.Context, method, path string, body []byte, result any) error {
	address := strings.TrimRight(g.URL, "/") + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(g.Token))
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("Content-Type", "application/json")

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("GitHub answered %s to %s %s", response.Status, method, path)
	}
	if result == nil {
		return nil
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(result)
}

// ByHand asks a person to publish the gist.
type ByHand struct {
	In  *bufio.Reader
	Out io.Writer
}

func (h ByHand) Login(ctx context.Context) (string, error) { return h.Ask(ctx, "Your GitHub handle") }

func (h ByHand) Publish(ctx context.Context, text string) (string, error) {
	fmt.Fprintf(h.Out, "Create a public gist at https://gist.github.com that contains this line:\n\n%s\n\n", text)
	return h.Ask(ctx, "The gist's URL")
}

func (ByHand) Delete(context.Context, string) error { return errors.New("gh is not installed") }

// Ask returns the line that the person answers with.
func (h ByHand) Ask(ctx context.Context, question string) (string, error) {
	fmt.Fprintf(h.Out, "%s: ", question)

	// A read of the terminal cannot be interrupted, and Ctrl-C must still end the command.
	answer := make(chan string, 1)
	go func() {
		line, _ := h.In.ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()

	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-answer:
		if line == "" {
			return "", errors.New("no answer came on standard input")
		}
		return line, nil
	}
}
