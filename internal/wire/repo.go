package wire

import (
	"net/url"
	"strings"
)

// RepoKey gives the ways of writing one repository one form. A bare OWNER/NAME is on GitHub.
func RepoKey(repo string) string {
	name := hostAndPath(strings.ToLower(strings.TrimSpace(repo)))
	name = strings.TrimSuffix(strings.TrimRight(name, "/"), ".git")

	parts := strings.Split(name, "/")
	if len(parts) == 2 && parts[0] != "" && !strings.Contains(parts[0], ".") {
		return "github.com/" + name
	}
	return strings.TrimPrefix(name, "www.")
}

// hostAndPath drops the scheme, user and port of a URL, or the user of an address like git@host:path.
func hostAndPath(address string) string {
	parsed, err := url.Parse(address)
	if err == nil && strings.Contains(address, "://") {
		return parsed.Hostname() + parsed.Path
	}

	host, path, found := strings.Cut(address, ":")
	if !found {
		return address
	}
	host = host[strings.LastIndex(host, "@")+1:]
	return host + "/" + strings.TrimPrefix(path, "/")
}

// RepoDigest stands for a repository in the rules, which never see a post's text. It is zero for none.
func RepoDigest(repo string) Digest {
	if repo == "" {
		return 0
	}
	return digest("repo", RepoKey(repo))
}
