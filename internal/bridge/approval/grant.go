package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"

	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

// maxGrants bounds a session's record. The oldest grant makes way, and is then asked about again.
const maxGrants = 200

// grant is a kind of call that the owner can allow for the rest of a conversation.
type grant struct {
	// id is a hash, since a call's arguments may hold secrets.
	id string
	// covers says what is allowed, in words for the owner.
	covers string
}

// grant is the widest permission that this call can stand for. It holds for as long as the owner stays the same.
func (c call) grant(owner state.Person) grant {
	named := func(covers string, parts ...string) grant {
		key := state.AddressKey(owner.Chat()) + state.KeyOf(owner.ID) + state.KeyOf(parts...)
		sum := sha256.Sum256([]byte(key))
		return grant{id: hex.EncodeToString(sum[:16]), covers: covers}
	}

	if c.editsOrdinaryFile() {
		return named("edits in this project", "edits")
	}
	// Without arguments, one call cannot be told from another.
	if c.arguments == nil {
		return grant{}
	}

	arguments := maps.Clone(c.arguments)
	if c.shellDescription() != "" {
		delete(arguments, "description")
	}

	covers := "this exact request"
	if _, isCommand := c.text("command"); isCommand {
		covers = "this exact command"
	}
	return named(covers, "call", c.Title, string(protocol.Encode(arguments)))
}

// editsOrdinaryFile leaves out hidden files and folders. Those such as .git and .claude hold commands
// that would then run unasked.
func (c call) editsOrdinaryFile() bool {
	e, isEdit := c.edit()
	if !isEdit {
		return false
	}

	relative, inside := c.inProject(e)
	return inside && !strings.Contains("/"+relative, "/.")
}

func (g grant) store(tx *state.Tx, sessionID string) {
	state.Sessions.Edit(tx, state.KeyOf(sessionID), func(s *state.Session) {
		s.Grants = append(s.Grants, g.id)
		s.Grants = s.Grants[max(0, len(s.Grants)-maxGrants):]
	})
}
