package session

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"

	"github.com/coder/acp-go-sdk"
)

// maxLine bounds one message from an agent. An update can hold a whole image or a long log.
const maxLine = 64 << 20

// updateFilter reads an agent's output, and hands its notifications to the client one by one. Only
// the rest goes on to the protocol's library, which would queue notifications and hang up when an
// agent sends them faster than they are handled. Here the agent waits instead.
type updateFilter struct {
	lines  *bufio.Scanner
	client *client
	// unread is what is left of the line that is being passed on.
	unread []byte
}

func newUpdateFilter(output io.Reader, client *client) *updateFilter {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	return &updateFilter{lines: lines, client: client}
}

func (f *updateFilter) Read(buffer []byte) (int, error) {
	for len(f.unread) == 0 {
		if !f.lines.Scan() {
			return 0, cmp.Or(f.lines.Err(), io.EOF)
		}

		taken := f.take(f.lines.Bytes())
		if !taken {
			f.unread = []byte(f.lines.Text() + "\n")
		}
	}

	count := copy(buffer, f.unread)
	f.unread = f.unread[count:]
	return count, nil
}

// take handles a line if it is a notification, and reports whether it was.
func (f *updateFilter) take(line []byte) bool {
	var message struct {
		ID     json.RawMessage
		Method string
		Params json.RawMessage
	}
	err := json.Unmarshal(line, &message)
	if err != nil || message.ID != nil || message.Method == "$/cancel_request" {
		return false
	}

	switch message.Method {
	case acp.ClientMethodSessionUpdate:
		var notification acp.SessionNotification
		if err := json.Unmarshal(message.Params, &notification); err == nil {
			f.client.hear(notification.Update)
		}
	case ClaudeEventMethod:
		f.client.pulse.hearClaude(message.Params)
	}
	return true
}
