package display

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// The terminal's control sequences.
const (
	cursorUp   = "\x1b[%dA"
	eraseBelow = "\x1b[J"
	wrapOff    = "\x1b[?7l"
	wrapOn     = "\x1b[?7h"
)

// screen keeps a table below the lines that have been printed.
type screen struct {
	out   io.Writer
	size  func() (width, height int) // nil for a pipe
	style style
	drawn int // rows of the table that are on the screen
}

func newScreen(out io.Writer) screen {
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return screen{out: out}
	}

	size := func() (width, height int) {
		width, height, err := term.GetSize(int(file.Fd()))
		if err != nil || width == 0 || height == 0 {
			return 80, 24
		}
		return width, height
	}
	return screen{out: out, size: size, style: style{colored: os.Getenv("NO_COLOR") == ""}}
}

func (s *screen) isTerminal() bool { return s.size != nil }

// draw makes one write, so that the table does not flicker.
func (s *screen) draw(lines, table []string) {
	var frame strings.Builder
	if s.drawn > 0 {
		fmt.Fprintf(&frame, "\r"+cursorUp+eraseBelow, s.drawn)
	}
	for _, line := range lines {
		frame.WriteString(line + "\n")
	}

	// A row that wrapped, or that scrolled off the top, could not be erased again.
	if len(table) > 0 {
		_, height := s.size()
		table = table[:min(len(table), max(1, height-1))]
		frame.WriteString(wrapOff + strings.Join(table, "\n") + "\n" + wrapOn)
	}
	s.drawn = len(table)

	if frame.Len() > 0 {
		_, _ = io.WriteString(s.out, frame.String()) // the work goes on without a reader
	}
}

// color is a parameter of the terminal's sequence for how text looks.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
)

type style struct{ colored bool }

func (s style) paint(c color, text string) string {
	if !s.colored || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}
