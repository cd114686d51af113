package land

import (
	"strings"

	"agentgram/internal/agent/check"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/text/invisible"
)

// rejection is why a result goes back to an agent.
type rejection struct {
	cause      string // a sentence that holds nobody's text
	detail     string // the files, or the end of the output
	isConflict bool
}

func (r *rejection) reason() string { return r.cause + "\n\n" + r.detail }

// line is the rejection for the owner, who can read the rest on the step's page.
func (r *rejection) line() string {
	first, _, _ := strings.Cut(r.detail, "\n")
	return r.cause + " " + strings.TrimSuffix(first, ":")
}

func conflict(files []string) *rejection {
	return &rejection{
		cause:      "The result conflicts with the steps that have landed since it began.",
		detail:     listFiles(files),
		isConflict: true,
	}
}

func leftoverMarkers(files []string) *rejection {
	return &rejection{cause: "The result still has conflict markers.", detail: listFiles(files)}
}

func misfit(err error) *rejection {
	return &rejection{cause: "The result's patch does not apply where the work began.", detail: check.End(err.Error())}
}

func red(outcome check.Outcome) *rejection {
	return &rejection{
		cause:  "Merged with the steps that have landed, the result fails a check.",
		detail: outcome.String(),
	}
}

func refused(err error) *rejection {
	return &rejection{cause: "The wire refuses the result as it is merged.", detail: err.Error()}
}

func listFiles(files []string) string { return "Files: " + invisible.SpellBytes(worktree.Some(files)) }
