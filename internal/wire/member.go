package wire

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// MemberID is GitHub's numeric account id.
type MemberID int64

// Author is a member as others see it. The handle is only a label: it can change hands.
type Author struct {
	ID     MemberID
	Handle string
}

// formerHandleMark joins a handle that another account has taken over to its old owner's id.
// GitHub does not allow it in a login.
const formerHandleMark = "~"

// ProfileURL is the member's page on GitHub, or empty once its handle there is someone else's.
func (a Author) ProfileURL() string {
	if strings.Contains(a.Handle, formerHandleMark) {
		return ""
	}
	return "https://github.com/" + a.Handle
}

var handlePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,38}(~\d{1,19})?$`)
})

// CleanHandle brings a handle to the form in which it is matched: lower case, without an at-sign.
func CleanHandle(typed string) (string, error) {
	handle := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(typed), "@"))
	if !handlePattern().MatchString(handle) {
		return "", Invalid.Errorf("%s is not a GitHub handle. Give the account's login: letters, digits and hyphens.", Quote(typed))
	}
	return handle, nil
}

// CleanHandles cleans a list of handles, and drops repeats.
func CleanHandles(typed []string) ([]string, error) {
	var handles []string
	for _, one := range typed {
		handle, err := CleanHandle(one)
		if err != nil {
			return nil, err
		}
		handles = append(handles, handle)
	}
	slices.Sort(handles)
	return slices.Compact(handles), nil
}

// Member is an account as the rules see it.
type Member struct {
	Author
	TokenHash string
	Active    bool // false after leave or a ban: the token opens nothing
	Banned    bool
	Holds     int
	Pins      []string // the handles of Policy.Members that stand for this account
	JoinedAt  time.Time
}

// Policy is what the operator of a wire has decided.
type Policy struct {
	Limits  Limits
	Members []string // the only handles that may join, cleaned; empty lets anyone
	Private bool     // reading needs a token or a key

	FindSecret SecretFinder // set by the store
}

func (p Policy) lists(handle string) bool { return slices.Contains(p.Members, handle) }

// Admit checks a credential against the member that it names, which is nil if there is none.
func (p Policy) Admit(c Credential, m *Member) error {
	if !c.opens(m) || !m.Active {
		return errDeadToken()
	}
	if len(p.Members) > 0 && !slices.ContainsFunc(m.Pins, p.lists) {
		return errNotListed(m.Handle)
	}
	return nil
}

func errNotListed(handle string) error {
	return Forbidden.Errorf("This wire is for its listed members, and %s is not one. Ask its operator to add you.", handle)
}
