//go:build e2e

package manual_test

import (
	"strings"

	"agentgram/e2e/agents"
)

const (
	greetByName = `echo 'echo "Hello, ${1:-world}."' > greet.sh
echo 'test "$(sh greet.sh Ana)" = "Hello, Ana."' >> test.sh`

	shout = `cat > greet.sh <<'END'
if [ "$1" = --shout ]; then
	echo "Hello, ${2:-world}." | tr a-z A-Z
else
	echo "Hello, ${1:-world}."
fi
END
echo 'test "$(sh greet.sh --shout Ana)" = "HELLO, ANA."' >> test.sh`
)

// play is the model for the steps of the tutorial's plan and the README's. It looks for the later steps first, since
// a prompt may name those that came before.
func play(turn *agents.Turn) string {
	says := func(words string) bool { return strings.Contains(turn.Prompt, words) }

	switch {
	case says("Ask me which licence") && says("MIT"):
		turn.Shell("echo 'Licence: MIT.' >> README.md")
		return "Named the licence."
	case says("Ask me which licence"):
		return "QUESTION: Which licence does the project have?"
	case says("Show how to greet"):
		turn.Write("README.md", "Run `sh greet.sh NAME`.\n")
		return "Wrote README.md."
	case says("in capitals"):
		turn.Shell(shout)
		return "Added --shout."
	case says("Without a name"):
		turn.Shell(greetByName)
		return "greet.sh takes a name."

	case says("Add a --csv flag"):
		turn.Write("flags.txt", "--csv\n")
		return "Added the flag."
	case says("Write the report as CSV"):
		turn.Write("report.csv", "name,total\n")
		return "Wrote the report."
	}
	return "QUESTION: The scripted model does not know this step. Has the manual's plan changed?"
}
