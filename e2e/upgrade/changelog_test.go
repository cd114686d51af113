//go:build e2e

package upgrade_test

import (
	"testing"

	"agentgram/e2e/harness"
)

// changelogSteps are the commands under a heading of today's changelog.
func changelogSteps(t *testing.T, heading string) *page {
	changelog := read(t, harness.Root(t), "CHANGELOG.md")
	steps := newPage(t, blockCommands(section(t, changelog, heading)))
	steps.fill("NEW_BINARY", harness.Binary(t))
	return steps
}

// upgrade follows the changelog, which leaves a backup by the release in the operator's folder.
func (w *wire) upgrade() {
	steps := changelogSteps(w.operator.t, "Upgrade a wire")
	w.operator.run(steps.take("agentgram backup before-upgrade.dump"))
	w.stop()
	w.operator.run(steps.take("install"))
	w.serve(steps.take("agentgram serve"))
}
