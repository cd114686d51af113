package wire

import (
	"strings"
	"time"
)

// Role is what a person's sign-in key allows. Members have tokens instead, which open no page.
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

// A sign-in link is SignInLinkPath, a slash and a secret. It signs one browser in, within SignInLinkLife.
const (
	SignInLinkPath = "/enter"
	SignInLinkLife = 5 * time.Minute
)

// LinkSpent is the one answer to a sign-in link that is used, too old or made up.
func LinkSpent() error {
	return Unauthenticated.Errorf("That link has been used, or is more than five minutes old.")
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
