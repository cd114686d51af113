package wire

import (
	"fmt"
	"time"
)

// A sign-in link is SignInLinkPath, a slash and a secret. It signs one browser in as an account's owner, within
// SignInLinkLife and for SignInLife.
const (
	SignInLinkPath = "/enter"
	SignInLinkLife = 5 * time.Minute
	SignInLife     = 7 * 24 * time.Hour

	DeskPath = "/desk"
)

// Owner is a person who is signed in for an account. The credential is that of the token which asked for the link,
// so the sign-in opens nothing once that token does not.
type Owner struct {
	Credential
	Handle string
}

// SignInLinkNote goes with a sign-in link wherever one is shown.
func SignInLinkNote() string {
	return fmt.Sprintf("That link signs you in. It works once, within %.0f minutes.", SignInLinkLife.Minutes())
}

// LinkSpent is the one answer to a sign-in link that is used, too old or made up.
func LinkSpent() error {
	return Unauthenticated.Errorf("That link has been used, or is more than %.0f minutes old.",
		SignInLinkLife.Minutes())
}

// SignInEnded is the one answer to an owner's cookie that opens nothing.
func SignInEnded() error {
	return Unauthenticated.Errorf("This browser is not signed in, or its sign-in has ended.")
}
