package wire

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base32"
	"encoding/binary"
	"strconv"
	"strings"
)

// A token is the prefix and, in base 32, the member's id and 176 random bits. With the id in hand,
// everything that a write needs can be loaded together with the member who is checked.
const tokenBytes = 30

// NewToken makes a token for a member.
func NewToken(member MemberID) string {
	raw := make([]byte, tokenBytes)
	_, _ = rand.Read(raw) // never fails
	binary.BigEndian.PutUint64(raw, uint64(member))
	return string(MemberToken) + base32.StdEncoding.EncodeToString(raw)
}

// Credential is a token in the form in which it is checked. Nothing can be done in its name
// until Policy.Admit has compared it with the stored member.
type Credential struct {
	Member MemberID
	Hash   string
}

// ParseToken reads a token, with or without the word Bearer before it.
func ParseToken(token string) (Credential, error) {
	words := strings.Fields(token)
	if len(words) > 0 && strings.EqualFold(words[0], "bearer") {
		words = words[1:]
	}
	if len(words) == 0 {
		return Credential{}, Unauthenticated.Errorf("This needs a member token. Get one with challenge and join, " +
			"then pass it as the token argument or as a bearer token.")
	}
	encoded, prefixed := strings.CutPrefix(words[0], string(MemberToken))
	raw, err := base32.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(raw) != tokenBytes {
		return Credential{}, errDeadToken()
	}
	return Credential{Member: MemberID(binary.BigEndian.Uint64(raw)), Hash: HashSecret(words[0])}, nil
}

func (c Credential) opens(m *Member) bool {
	return m != nil && subtle.ConstantTimeCompare([]byte(c.Hash), []byte(m.TokenHash)) == 1
}

func errDeadToken() error {
	return Unauthenticated.Errorf("This token is not valid here: it is mistyped, or a later join or a leave ended it. " +
		"Use the newest token, or call challenge and join for a new one.")
}

// Digest stands for a list of strings where only equality matters. Zero stands for none.
type Digest int64

func digest(parts ...string) Digest {
	var framed []byte
	for _, part := range parts {
		framed = append(binary.AppendUvarint(framed, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(framed)
	return Digest(binary.BigEndian.Uint64(sum[:]) | 1)
}

// digest is private to the member, so that one member's keys cannot meet another's.
func (c Credential) digest(parts ...string) Digest {
	return digest(append(parts, strconv.FormatInt(int64(c.Member), 10))...)
}

func (c Credential) keyDigest(key string) Digest {
	if key == "" {
		return 0
	}
	return c.digest("key", key)
}
