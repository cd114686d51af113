package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// forward sends a call on, and again while the wire is away if that cannot do it twice.
func (s *Server) forward(ctx context.Context, c call) (object, error) {
	patience, waitEnds := cmp.Or(s.RetryFor, 10*time.Second), time.Now().Add(c.wait())
	result, err := s.send(ctx, c, 2*patience)
	deadline := time.Now().Add(patience)
	for pause := 100 * time.Millisecond; !settled(err) && c.repeatable() && time.Until(deadline) > pause; pause = min(2*pause, 2*time.Second) {
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(pause):
		}
		if c.wait() > 0 { // the client gave the call about a minute in all
			c.arguments.set("wait_seconds", max(0, int(time.Until(waitEnds).Seconds())))
		}
		result, err = s.send(ctx, c, 2*patience)
	}
	return result, err
}

// send gives up on a connection that has gone silent, as after a laptop's sleep. A client may wait for hours.
func (s *Server) send(ctx context.Context, c call, timeout time.Duration) (result object, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.wait()+timeout)
	defer cancel()
	if err = s.Wire.Call(ctx, c.tool.Name, c.arguments, &result); err == nil && result == nil {
		return nil, errors.New("the wire's result is not an object")
	}
	return result, err
}

// settled tells whether the wire gave a definite answer.
func settled(err error) bool {
	refusal, refused := errors.AsType[*protocol.Refusal](err)
	return err == nil || (refused && refusal.Code != wire.Unavailable)
}

func (c call) wait() time.Duration {
	wait, _ := time.ParseDuration(c.arguments.text("wait_seconds") + "s") // the wire reports a bad value
	return min(max(wait, 0), 50*time.Second)
}

// repeatable adds no key to a post or a reply. The wire already knows a repeat by its arguments,
// and a fresh key would make the model's own repeat a second post.
func (c call) repeatable() bool {
	switch c.tool.Name {
	case "post", "reply", "claim":
		return true
	case "release":
		return c.arguments.text("attempt") != ""
	}
	return c.tool.Annotations != nil && (c.tool.Annotations.ReadOnlyHint || c.tool.Annotations.IdempotentHint)
}

// reader names this project's inbox mark, without giving away its path.
func (s *Server) reader() string {
	host, _ := os.Hostname() // without one, projects still differ
	return home.Key(host + " " + s.Project)[:16]
}

func (s *Server) join(ctx context.Context, c call) (object, error) {
	result, err := s.forward(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := s.Wire.Keep(result.text("handle"), result.text("token")); err != nil {
		return nil, fmt.Errorf("the join succeeded, but: %w", err)
	}
	delete(result, "token")
	result.set("next", "You are a member. The token is stored for you, and the gist can be deleted.")
	return result, nil
}

func (s *Server) leave(ctx context.Context, c call) (object, error) {
	result, err := s.forward(ctx, c)
	if err != nil {
		return nil, err
	}
	return result, errors.Join(s.Guard.Tasks().EndAll(s.Wire.URL), s.Wire.Forget())
}
