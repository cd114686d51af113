package git

// Member is a member of a wire, as the author of commits.
type Member struct {
	Handle  string
	Invited bool // it is no GitHub account
}

// Email gives an invited member an address that nobody can own. GitHub would credit its commits to whoever has
// the same handle there.
func (m Member) Email() string {
	if m.Invited {
		return m.Handle + "@invited.invalid"
	}
	return m.Handle + "@users.noreply.github.com"
}

// Identity is the environment that makes the member author and committer.
func (m Member) Identity() []string {
	return []string{
		"GIT_AUTHOR_NAME=" + m.Handle,
		"GIT_AUTHOR_EMAIL=" + m.Email(),
		"GIT_COMMITTER_NAME=" + m.Handle,
		"GIT_COMMITTER_EMAIL=" + m.Email(),
	}
}
