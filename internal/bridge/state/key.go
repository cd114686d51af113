package state

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
)

const maxKeyPart = 256

// Key identifies a record. The key of some leading parts is a prefix of the key of them all.
type Key string

// KeyOf joins parts so that different lists never give the same key.
func KeyOf(parts ...string) Key {
	var key strings.Builder
	for _, part := range parts {
		// A zero byte ends a part, and a one marks a part that was replaced by its hash.
		if len(part) > maxKeyPart || strings.ContainsAny(part, "\x00\x01") {
			part = fmt.Sprintf("\x01%x", sha256.Sum256([]byte(part)))
		}
		key.WriteString(part)
		key.WriteByte(0)
	}
	return Key(key.String())
}

// Then appends a number, such that keys sort in its order.
func (k Key) Then(n uint64) Key { return k + Key(binary.BigEndian.AppendUint64(nil, n)) }
