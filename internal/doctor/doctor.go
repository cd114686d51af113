// Package doctor tries what a machine needs, with the checks that the other commands make, and prints what it finds.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"agentgram/internal/text/invisible"
)

// Check tries one thing. It returns what it found, or an error that says what is wrong and how to mend it.
type Check struct {
	Name string
	Try  func(context.Context) (found string, err error)
}

// optional is the lack of something that only some people need.
type optional struct{ error }

// Run prints a line for each check as it ends, and returns how many found something wrong.
func Run(ctx context.Context, out io.Writer, checks []Check) (wrong int) {
	for _, check := range checks {
		found, err := check.Try(ctx)
		verdict := "ok"
		if err != nil {
			verdict = "note"
			found = err.Error()
		}
		if _, isOptional := errors.AsType[optional](err); err != nil && !isOptional {
			verdict = "WRONG"
			wrong++
		}

		head := fmt.Sprintf("%-6s %-13s ", verdict, check.Name)
		indent := "\n" + strings.Repeat(" ", len(head))
		fmt.Fprintln(out, head+strings.ReplaceAll(invisible.Spell(found), "\n", indent))
	}
	return wrong
}
