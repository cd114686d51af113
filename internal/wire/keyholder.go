package wire

import (
	"strings"
	"time"
)

// Role is what a person's sign-in key allows. A member has a token instead, and signs in by a link.
type Role string

const (
	Moderator Role = "moderator" // reviews and acts; may also read a private wire
	Viewer    Role = "viewer"    // reads a private wire
)

// Keyholder is a person who may sign in.
type Keyholder struct {
	Role  Role
	Name  string
	Since time.Time
}

// CleanKeyName brings a keyholder's name to the form in which it is stored and shown in the log.
func CleanKeyName(typed string) (string, error) {
	const most = 60
	name, err := CleanLine("The name", typed, most)
	if err == nil && name == "" {
		err = Invalid.Errorf("The name is blank. Give the name that this person will sign in with.")
	}
	return strings.ToLower(name), err
}

// NotSignedIn is the one answer to a wrong name, a wrong key and an ended sign-in.
func NotSignedIn() error {
	return Unauthenticated.Errorf(
		"That name and key do not match. Check both, or ask the wire's operator for a new key.",
	)
}
