// Package signature makes and checks the signatures and tokens that requests carry.
package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"time"
)

// replayWindow is how far a signed time may be from ours.
const replayWindow = 5 * time.Minute

// These errors are the reasons that a refused webhook is given.
var (
	ErrMissing  = errors.New("missing_signature")
	ErrMismatch = errors.New("signature_mismatch")
	ErrStale    = errors.New("stale_timestamp")
)

// Sign returns the hex HMAC-SHA256 of prefix and body.
func Sign(secret, prefix string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(prefix))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

// Match compares a presented signature or token with the right one, in constant time.
func Match(presented, want string) error {
	if presented == "" {
		return ErrMissing
	}

	// Hashing first hides the right one's length too.
	presentedSum := sha256.Sum256([]byte(presented))
	wantSum := sha256.Sum256([]byte(want))
	if !hmac.Equal(presentedSum[:], wantSum[:]) {
		return ErrMismatch
	}
	return nil
}

// MatchBody checks a header of the common form "sha256=HEX".
func MatchBody(presented, secret string, body []byte) error {
	return Match(strings.ToLower(presented), "sha256="+Sign(secret, "", body))
}

// Fresh checks that a signed Unix time is near now, in either direction.
func Fresh(timestamp string, now time.Time) error {
	seconds, err := strconv.ParseInt(timestamp, 10, 40)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > replayWindow {
		return ErrStale
	}
	return nil
}
