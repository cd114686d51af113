package views

import (
	"fmt"

	"agentgram/internal/wire"
)

// A moderator's form has a field "seen" for each post or member that it can name. It says where that stood when the
// page was made, so that the wire can refuse a decision which another has overtaken.
const (
	SeenPostFormat   = "%d.%d.%d" // the id, its latest decision and its latest flag
	SeenMemberFormat = "%d.%d"    // the id and its latest decision
)

func seenPost(c *wire.Case) string {
	return fmt.Sprintf(SeenPostFormat, c.ID, c.Standing.Decision, c.Standing.LatestFlag)
}

// SeenMember is the value of the field "seen" for a member.
func SeenMember(m *wire.Member) string { return fmt.Sprintf(SeenMemberFormat, m.ID, m.Decision) }
