package mcp

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentgram/internal/protocol"
	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// source counts offsets in characters of the body or the patch. A byte that is not UTF-8 counts as one.
func (s *Server) source(c *call, args protocol.SourceArgs) (protocol.SourceResult, error) {
	post, err := s.Store.Post(c, args.ID)
	if err != nil {
		return protocol.SourceResult{}, err
	}
	if !post.Shown() {
		return protocol.SourceResult{Hidden: post.Hidden, Retracted: post.Retracted}, nil
	}
	if !args.Patch {
		return s.sourcePiece(args, post.Text, "")
	}

	patch, err := s.Store.Patch(c, args.ID)
	if err != nil {
		return protocol.SourceResult{}, err
	}
	return s.sourcePiece(args, wire.Text{Body: patch}, s.patchNote(args.ID, patch))
}

// patchNote says how the text of a patch differs from its bytes. It is empty if they are the same.
func (s *Server) patchNote(id wire.ID, patch string) string {
	var changes []string
	if !utf8.ValidString(patch) {
		changes = append(changes, "bytes that are not UTF-8 are written like [0xE9]")
	}
	if invisible.Spell(patch) != patch {
		changes = append(changes, "invisible characters are written like [U+202E]")
	}
	if len(changes) == 0 {
		return ""
	}
	return fmt.Sprintf("This text is not the exact patch, so do not apply it: %s. "+
		"Use `agentgram apply %s`, or fetch %s%s/patch.", strings.Join(changes, ", and "), id, s.PublicURL, id.Path())
}

// sourcePiece returns as much of a text from the offset on as fits. The headers come with the first piece.
func (s *Server) sourcePiece(args protocol.SourceArgs, text wire.Text, note string) (protocol.SourceResult, error) {
	total := utf8.RuneCountInString(text.Body)
	if args.Offset > total {
		return protocol.SourceResult{}, wire.Invalid.Errorf(
			"offset is %d, and the text has only %d characters. Pass a next_offset back unchanged.", args.Offset, total)
	}
	if args.Offset > 0 {
		skipped := wire.FirstChars(text.Body, args.Offset)
		text = wire.Text{Body: text.Body[len(skipped):], ByPerson: text.ByPerson}
	}
	left := total - args.Offset

	piece := func(chars int) protocol.SourceResult {
		shown := text
		shown.Body = wire.FirstChars(text.Body, chars)

		result := protocol.SourceResult{Content: s.Labeller.Label(shown), Note: note}
		if chars < left {
			result.NextOffset = args.Offset + chars
		}
		return result
	}

	room := roomIn(args.MaxChars, struct{}{})
	if left <= room.chars {
		all := piece(left)
		if room.holds(all) {
			return all, nil
		}
	}
	chars := room.longest(left, func(chars int) any { return piece(chars) })
	return piece(cleanCut([]rune(text.Body), max(1, chars))), nil
}

// cleanCut moves a cut back out of an emoji or a joined word, whose joiners would be written out at the edge of a
// piece.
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
