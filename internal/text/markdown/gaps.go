package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
)

// gap is what takes the place of a stripped tag, so that nothing runs together. Of several in a row the widest stays.
type gap int

const (
	noGap   gap = iota
	wordGap     // a space, if letters or digits would touch
	cellGap     // a space
	lineGap
)

const (
	cellNames  = " td th option button label rt "
	blockNames = " address article aside blockquote caption center dd details div dl dt fieldset figcaption figure " +
		"footer form h1 h2 h3 h4 h5 h6 header legend li main nav ol p pre section summary table tbody tfoot thead " +
		"title tr ul "
)

func gapAround(element string) gap {
	switch {
	case isAmong(blockNames, element):
		return lineGap
	case isAmong(cellNames, element):
		return cellGap
	}
	return wordGap
}

// replaceByGaps takes the tags out of the tree, and with them each paragraph that held nothing else.
func (d Document) replaceByGaps(gaps map[ast.Node]gap) {
	for _, block := range find[ast.Node](d.Root) {
		if block.Type() != ast.TypeBlock || !block.HasChildren() || block.FirstChild().Type() != ast.TypeInline {
			continue
		}

		s := spacer{doc: d}
		for _, n := range find[ast.Node](block) {
			if width, isTag := gaps[n]; isTag {
				s.pending = max(s.pending, width)
				remove(n)
			} else {
				s.visit(n)
			}
		}
		if s.pending != noGap {
			s.dropLineEnds()
		}

		if s.last == 0 && block.Kind() == ast.KindParagraph && len(find[*ast.Link](block)) == 0 {
			remove(block)
		}
	}
}

// spacer goes over the text of one block, and puts in each gap once it knows what stands on both sides.
type spacer struct {
	doc      Document
	last     rune // of the text so far
	pending  gap
	lineEnds []*ast.Text // those that end a line since the last visible character
}

func (s *spacer) visit(n ast.Node) {
	text := s.doc.Text(n)
	if link, ok := n.(*ast.Link); ok && !link.HasChildren() {
		text = string(link.Destination) // which it will show
	}

	if strings.TrimSpace(text) != "" {
		s.fillBefore(n, text)
		s.last, _ = utf8.DecodeLastRuneInString(text)
	} else if s.last != 0 && (text != "" || n.Kind() == kindBreak) {
		s.last = ' '
	}

	if line, ok := n.(*ast.Text); ok && (line.SoftLineBreak() || line.HardLineBreak()) {
		s.lineEnds = append(s.lineEnds, line)
	}
}

func (s *spacer) fillBefore(n ast.Node, text string) {
	first, _ := utf8.DecodeRuneInString(text)
	touches := len(s.lineEnds) == 0 && s.last != ' ' && first != ' '

	// The gap stands outside the code, link or emphasis that starts with this text.
	for n.Parent().Type() == ast.TypeInline && (n.PreviousSibling() == nil || n.Parent().Kind() == ast.KindCodeSpan) {
		n = n.Parent()
	}

	switch {
	case s.pending == noGap:
	case s.last == 0:
		s.dropLineEnds()
	case s.pending == lineGap:
		s.dropLineEnds()
		insertBefore(n, new(Break))
	case s.pending == cellGap && len(s.lineEnds) > 0:
		s.dropLineEnds()
		insertBefore(n, literal(" "))
	case touches && (s.pending == cellGap || isWordRune(s.last) && isWordRune(first)):
		insertBefore(n, literal(" "))
	}
	s.pending = noGap
	s.lineEnds = nil
}

func (s *spacer) dropLineEnds() {
	for _, line := range s.lineEnds {
		line.SetSoftLineBreak(false)
		line.SetHardLineBreak(false)
	}
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
