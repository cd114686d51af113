package mcp

import (
	"unicode"
	"unicode/utf8"

	"agentgram/internal/text/label"
	"agentgram/internal/wire"
)

type sourceArgs struct {
	ID     wire.ID `arg:"id!"`
	Offset int     `arg:"offset" doc:"The last result's next_offset"`
	Patch  bool    `arg:"patch" doc:"Read the patch, not the text"`
	sized
}

type sourceResult struct {
	Hidden     bool          `json:"hidden,omitempty"`
	Retracted  bool          `json:"retracted,omitempty"`
	Content    label.Content `json:"content,omitempty"`
	NextOffset int           `json:"next_offset,omitempty"`
}

// source counts offsets in characters of the body or the patch. The headers come with the first piece.
func (s *Server) source(c *call, args *sourceArgs) (answer, error) {
	post, err := s.Store.Post(c, args.ID)
	if err != nil || !post.Shown() {
		return answerWith(sourceResult{Hidden: post.Hidden, Retracted: post.Retracted}), err
	}
	text := post.Text
	if args.Patch {
		text = wire.Text{}
		if text.Body, err = s.Store.Patch(c, args.ID); err != nil {
			return answer{}, err
		}
	}
	left := utf8.RuneCountInString(text.Body) - args.Offset
	if left < 0 {
		return answer{}, wire.Invalid.Errorf("offset is %d, and the text has only %d characters. Pass a next_offset back unchanged.", args.Offset, left+args.Offset)
	}
	if args.Offset > 0 {
		text = wire.Text{Body: text.Body[len(wire.FirstChars(text.Body, args.Offset)):]}
	}
	piece := func(chars int) any {
		var result sourceResult
		shown := text
		if chars < left {
			shown.Body, result.NextOffset = wire.FirstChars(text.Body, chars), args.Offset+chars
		}
		result.Content = s.Labeller.Label(shown)
		return result
	}
	room := args.roomIn(struct{}{})
	if left <= room.chars {
		if all := answerWith(piece(left)); room.holds(all.json) {
			return all, nil
		}
	}
	return answerWith(piece(cleanCut([]rune(text.Body), max(1, room.longest(left, piece))))), nil
}

// cleanCut moves a cut back out of an emoji or a joined word, whose joiners would be spelled out
// at the edge of a piece.
func cleanCut(text []rune, at int) int {
	const longestSequence = 16
	joins := func(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Variation_Selector) }
	for cut := at; cut < len(text) && cut > max(0, at-longestSequence); cut-- {
		if !joins(text[cut-1]) && !joins(text[cut]) {
			return cut
		}
	}
	return at
}
