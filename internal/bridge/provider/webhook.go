package provider

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"
)

const replayWindow = 5 * time.Minute

var (
	ErrMissingSignature  = errors.New("missing_signature")
	ErrSignatureMismatch = errors.New("signature_mismatch")
	ErrStaleTimestamp    = errors.New("stale_timestamp")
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
		return ErrMissingSignature
	}
	a, b := sha256.Sum256([]byte(presented)), sha256.Sum256([]byte(want))
	if !hmac.Equal(a[:], b[:]) {
		return ErrSignatureMismatch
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
		return ErrStaleTimestamp
	}
	return nil
}

// Decode reads a JSON object. A field of an unexpected type is left empty, as if it were absent.
func Decode(body []byte, into any) error {
	body = bytes.TrimLeft(body, "\uFEFF \t\r\n")
	var mistyped *json.UnmarshalTypeError
	if err := json.Unmarshal(body, into); (err != nil && !errors.As(err, &mistyped)) || body[0] != '{' {
		return ErrInvalidJSON
	}
	return nil
}

// ID is an identifier that arrives as a JSON string or number.
type ID string

func (id *ID) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(id))
	}
	if data[0] == '-' || ('0' <= data[0] && data[0] <= '9') {
		*id = ID(data)
	}
	return nil
}

// Blank reports whether text holds nothing but white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }
