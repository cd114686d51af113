package connect

import (
	"context"
	"time"

	"github.com/sethvargo/go-retry"

	"agentgram/internal/protocol"
)

const waitArgument = "wait_seconds"

// retrier sends a call again while the wire is away, if that cannot do it twice.
type retrier struct {
	next    protocol.Sender
	catalog protocol.Catalog
	limit   time.Duration // how long the wire may be away
}

func (r retrier) Send(ctx context.Context, request protocol.Request) (protocol.Response, error) {
	waitEnds := time.Now().Add(waitOf(request))
	response, err := r.sendOnce(ctx, request)
	if protocol.Settled(err) || !r.isRepeatable(request) {
		return response, err
	}

	pauses := retry.WithCappedDuration(2*time.Second, retry.NewExponential(100*time.Millisecond))
	return retry.DoValue(ctx, retry.WithMaxDuration(r.limit, pauses),
		func(ctx context.Context) (protocol.Response, error) {
			if waitOf(request) > 0 { // the client gave the call about a minute in all
				request.Arguments.Set(waitArgument, max(0, int(time.Until(waitEnds).Seconds())))
			}
			response, err := r.sendOnce(ctx, request)
			if !protocol.Settled(err) {
				err = retry.RetryableError(err)
			}
			return response, err
		})
}

// sendOnce gives up on a connection that has gone silent, as after a laptop's sleep. A client may wait for hours.
func (r retrier) sendOnce(ctx context.Context, request protocol.Request) (protocol.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, waitOf(request)+2*r.limit)
	defer cancel()
	return r.next.Send(ctx, request)
}

func waitOf(request protocol.Request) time.Duration {
	wait, _ := time.ParseDuration(request.Arguments.Text(waitArgument) + "s") // the wire reports a bad value
	return min(max(wait, 0), protocol.MaxWait)
}

// isRepeatable needs no key on a post or a reply. The wire already knows a repeat by its arguments,
// and a fresh key would make the model's own repeat a second post.
func (r retrier) isRepeatable(request protocol.Request) bool {
	switch request.Tool {
	case protocol.PostTool.Name(), protocol.ReplyTool.Name(), protocol.ClaimTool.Name(), protocol.WhoamiTool.Name():
		return true
	case protocol.ReleaseTool.Name():
		return request.Arguments.Text("attempt") != ""
	}

	tool, err := r.catalog.Find(request.Tool)
	if err != nil || tool.Annotations == nil {
		return false
	}
	return tool.Annotations.ReadOnlyHint || tool.Annotations.IdempotentHint
}
