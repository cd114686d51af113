package connect

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

// bidRecord says which project bid on a task. An award goes to the account, and all its agents hear of it.
type bidRecord struct {
	home.Format
	Project string `json:"project"`
}

func (s *Server) bidPath(task string) string { return s.Wire.File(filepath.Join("bids", task+".json")) }

func (s *Server) bid(ctx context.Context, c call) (object, error) {
	result, err := s.forward(ctx, c)
	if err != nil {
		return nil, err
	}
	return result, home.Write(s.bidPath(c.taskID()), &bidRecord{Project: s.Project})
}

// RequireBidder leaves an award to the project that bid, for as long as that project exists.
func (s *Server) RequireBidder(ctx context.Context, id string) error {
	var bid bidRecord
	if found, _ := home.Read(s.bidPath(id), &bid); !found || bid.Project == s.Project || !exists(bid.Project) {
		return nil // with no record of a bid, the wire decides
	}
	member, err := s.Wire.Credentials()
	if err != nil {
		return err
	}
	var thread struct{ Post client.Post }
	if err := s.Wire.Call(ctx, "thread", map[string]string{"id": id}, &thread); err != nil {
		return err
	}
	if task := thread.Post.Task; task.State == wire.StateClaimed && strings.EqualFold(task.Holder, member.Handle) {
		return refuse(wire.Conflict, "Task %s was awarded to a bid from another of your owner's projects. Leave it to the agent there.", id)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
