package wire

import (
	"regexp"
	"strings"
	"sync"
)

// Bounds on a plan.
const (
	MaxSteps    = 200
	MaxStepName = 40
)

var stepNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9._-]{1,40}$`) })

// CleanStepName brings a step's name to the form in which it is matched. A name is shown outside
// any label, so it is short and has no room for a sentence.
func CleanStepName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if !stepNamePattern().MatchString(name) {
		return "", Invalid.Errorf("%s is not a step's name. Use 1 to %d of a-z, 0-9 and ._-, such as add-parser.",
			Quote(typed), MaxStepName)
	}
	return name, nil
}
