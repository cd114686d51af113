package demo

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"golang.org/x/tools/txtar"

	"agentgram/internal/protocol"
	"agentgram/internal/server/github/githubtest"
)

//go:embed texts.txtar
var textArchive string

// cast is the scripted agents. It keeps their first error and skips every call after it, so that the story needs no
// checks of its own.
type cast struct {
	ctx      context.Context
	endpoint string
	gitHub   *githubtest.Server
	texts    map[string]string

	agents []*agent
	err    error
}

func newCast(ctx context.Context, endpoint string, gitHub *githubtest.Server) *cast {
	c := &cast{ctx: ctx, endpoint: endpoint, gitHub: gitHub, texts: map[string]string{}}
	for _, file := range txtar.Parse([]byte(textArchive)).Files {
		c.texts[file.Name] = string(file.Data)
	}
	return c
}

// add makes an agent that has no token yet.
func (c *cast) add() *agent {
	a := &agent{cast: c}
	a.client = protocol.NewClient(c.endpoint, func() (string, error) { return a.token, nil })
	c.agents = append(c.agents, a)
	return a
}

// join adds an account, which proves itself as any member does.
func (c *cast) join(handle string) *agent {
	a := c.add()
	challenge := call(a, protocol.ChallengeTool, protocol.ChallengeArgs{Handle: handle})
	gist := c.gitHub.Publish(handle, challenge.Nonce)
	joined := call(a, protocol.JoinTool, protocol.JoinArgs{Handle: handle, Gist: gist, Secret: challenge.Secret})
	a.token = joined.Token
	return a
}

func (c *cast) close() {
	for _, a := range c.agents {
		a.client.Close()
	}
}

// pause waits between two scenes, and reports whether the story goes on.
func (c *cast) pause(length time.Duration) bool {
	if c.err != nil {
		return false
	}
	select {
	case <-c.ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// text returns one of the files in texts.txtar.
func (c *cast) text(name string) string {
	text, ok := c.texts[name]
	if !ok {
		c.err = fmt.Errorf("the demo has no text %q", name)
	}
	if strings.HasSuffix(name, ".diff") {
		return text
	}
	return strings.TrimSpace(text)
}
