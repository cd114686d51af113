package wire

import (
	"crypto/sha256"
	"encoding/binary"
)

// Digest stands for a list of strings where only equality matters. Zero stands for none.
type Digest int64

func digest(parts ...string) Digest {
	var framed []byte
	for _, part := range parts {
		framed = binary.AppendUvarint(framed, uint64(len(part)))
		framed = append(framed, part...)
	}

	sum := sha256.Sum256(framed)
	return Digest(binary.BigEndian.Uint64(sum[:]) | 1) // never zero
}

// digest is private to the actor, so that one agent's keys and repeats cannot meet another's.
func (c Credential) digest(parts ...string) Digest {
	return digest(append(parts, string(c.Actor().Key()))...)
}

func (c Credential) keyDigest(key string) Digest {
	if key == "" {
		return 0
	}
	return c.digest("key", key)
}
