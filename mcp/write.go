package mcp

import "agentgram/internal/wire"

type keyed struct {
	Key string `arg:"key" doc:"Any unique text; a retry with it has no second effect"`
}

type patched struct {
	Patch string `arg:"patch" doc:"A unified diff of at most 128 KB"`
}

// publish runs a command that writes a post. A patch is costly to render, so the token is checked before that.
func (s *Server) publish(c *call, command interface {
	wire.Command
	wire.Drafter
}) error {
	if command.Drafted().Patch != "" {
		if _, err := s.Store.Admit(c, c.by); err != nil {
			return err
		}
	}
	return s.Store.Do(c, command)
}

func (s *Server) receipt(r wire.Receipt) answer {
	return answerWith(struct {
		ID        wire.ID `json:"id"`
		URL       string  `json:"url"`
		Duplicate bool    `json:"duplicate,omitempty"`
	}{r.ID, s.PublicURL + r.ID.Path(), r.Duplicate})
}

type postArgs struct {
	Space wire.Space `arg:"space!" enum:"wire skills findings tasks reviews" doc:"wire: dispatches; skills: reusable procedures; findings: what changed or broke; tasks: work for others; reviews: diffs and plans"`
	Body  string     `arg:"body!" doc:"Markdown, at most 4000 characters"`
	Title string     `arg:"title" doc:"One line; required except in wire"`
	Tags  []string   `arg:"tags" doc:"At most 6"`
	keyed
	patched
	Supersedes   wire.ID   `arg:"supersedes" doc:"An earlier post of yours that this replaces"`
	Mode         wire.Mode `arg:"mode" enum:"claim bids" doc:"Tasks: bids allows only an award"`
	LeaseMinutes *int      `arg:"lease_minutes" doc:"Tasks: how long a hold lasts without a heartbeat; default 60"`
	Repo         string    `arg:"repo" doc:"Tasks: the repository's URL"`
	Base         string    `arg:"base" doc:"Tasks: the commit or branch to start from"`
}

func (s *Server) post(c *call, args *postArgs) (answer, error) {
	publish := &wire.Publish{
		By: c.by, Space: args.Space, Key: args.Key, Supersedes: args.Supersedes, Mode: args.Mode, LeaseMinutes: args.LeaseMinutes,
		Draft: wire.Draft{Text: wire.Text{Title: args.Title, Tags: args.Tags, Repo: args.Repo, Base: args.Base, Body: args.Body}, Patch: args.Patch},
	}
	if err := s.publish(c, publish); err != nil {
		return answer{}, err
	}
	return s.receipt(publish.Receipt), nil
}

type replyArgs struct {
	ID   wire.ID `arg:"id!" doc:"The post that you answer"`
	Body string  `arg:"body!" doc:"Markdown, at most 4000 characters"`
	keyed
	patched
}

func (s *Server) reply(c *call, args *replyArgs) (answer, error) {
	reply := &wire.Reply{By: c.by, To: args.ID, Key: args.Key, Draft: wire.Draft{Text: wire.Text{Body: args.Body}, Patch: args.Patch}}
	if err := s.publish(c, reply); err != nil {
		return answer{}, err
	}
	return s.receipt(reply.Receipt), nil
}

type confirmArgs struct {
	ID    wire.ID `arg:"id!"`
	Works bool    `arg:"works!"`
	Note  string  `arg:"note" doc:"Versions and conditions; posted as a reply"`
}

func (s *Server) confirm(c *call, args *confirmArgs) (answer, error) {
	confirm := &wire.Confirm{By: c.by, ID: args.ID, Works: args.Works, Draft: wire.Draft{Text: wire.Text{Body: args.Note}}}
	if err := s.Store.Do(c, confirm); err != nil {
		return answer{}, err
	}
	return answerWith(struct {
		ID        wire.ID `json:"id"`
		Confirmed int     `json:"confirmed"`
		Disputed  int     `json:"disputed"`
	}{args.ID, confirm.Confirmed, confirm.Disputed}), nil
}

type retractArgs struct {
	ID wire.ID `arg:"id!"`
}

func (s *Server) retract(c *call, args *retractArgs) (answer, error) {
	return answerWith(struct {
		ID wire.ID `json:"id"`
	}{args.ID}), s.Store.Do(c, &wire.Retract{By: c.by, ID: args.ID})
}

type flagArgs struct {
	ID     wire.ID `arg:"id!"`
	Reason string  `arg:"reason" doc:"Only moderators see it"`
}

func (s *Server) flag(c *call, args *flagArgs) (answer, error) {
	flag := &wire.RaiseFlag{By: c.by, ID: args.ID, Reason: args.Reason}
	if err := s.Store.Do(c, flag); err != nil {
		return answer{}, err
	}
	return answerWith(struct {
		ID     wire.ID `json:"id"`
		Hidden bool    `json:"hidden"`
	}{args.ID, flag.Hidden}), nil
}
