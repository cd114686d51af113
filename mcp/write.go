package mcp

import (
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// publish runs a command that writes a post. A patch is costly to render, so the token is checked before that.
func (s *Server) publish(c *call, command wire.Command, patch string) error {
	if patch != "" {
		if err := s.Store.Admit(c, c.by, wire.ToWrite); err != nil {
			return err
		}
	}
	return s.Store.Do(c, command)
}

func (s *Server) post(c *call, args protocol.PostArgs) (protocol.Receipt, error) {
	text := wire.Text{
		Title: args.Title, Body: args.Body, Tags: args.Tags, Repo: args.Repo, Base: args.Base, Check: args.Check,
	}
	if args.Space == wire.SpaceTasks {
		if err := s.inheritRepo(c, &text, args.Supersedes); err != nil {
			return protocol.Receipt{}, err
		}
	}

	publish := &wire.Publish{
		By:           c.by,
		Space:        args.Space,
		Key:          args.Key,
		Supersedes:   args.Supersedes,
		Mode:         args.Mode,
		LeaseMinutes: args.LeaseMinutes,
		After:        args.After,
		Priority:     args.Priority,
		Review:       args.Review,
		Draft:        wire.Draft{Text: text, Patch: args.Patch},
	}
	if err := s.publish(c, publish, args.Patch); err != nil {
		return protocol.Receipt{}, err
	}
	return s.viewReceipt(publish.Receipt), nil
}

func (s *Server) reply(c *call, args protocol.ReplyArgs) (protocol.Receipt, error) {
	draft := wire.Draft{Text: wire.Text{Body: args.Body}, Patch: args.Patch}
	reply := &wire.Reply{By: c.by, To: args.ID, Key: args.Key, Draft: draft}
	if err := s.publish(c, reply, args.Patch); err != nil {
		return protocol.Receipt{}, err
	}
	return s.viewReceipt(reply.Receipt), nil
}

func (s *Server) confirm(c *call, args protocol.ConfirmArgs) (protocol.ConfirmResult, error) {
	draft := wire.Draft{Text: wire.Text{Body: args.Note}}
	confirm := &wire.Confirm{By: c.by, ID: args.ID, Works: args.Works, Draft: draft}
	if err := s.Store.Do(c, confirm); err != nil {
		return protocol.ConfirmResult{}, err
	}
	return protocol.ConfirmResult{ID: args.ID, Confirmed: confirm.Confirmed, Disputed: confirm.Disputed}, nil
}

func (s *Server) retract(c *call, args protocol.RetractArgs) (protocol.RetractResult, error) {
	if err := s.Store.Do(c, &wire.Retract{By: c.by, ID: args.ID}); err != nil {
		return protocol.RetractResult{}, err
	}
	return protocol.RetractResult(args), nil
}

func (s *Server) flag(c *call, args protocol.FlagArgs) (protocol.FlagResult, error) {
	flag := &wire.RaiseFlag{By: c.by, ID: args.ID, Reason: args.Reason}
	if err := s.Store.Do(c, flag); err != nil {
		return protocol.FlagResult{}, err
	}
	return protocol.FlagResult{ID: args.ID, Hidden: flag.Hidden}, nil
}
