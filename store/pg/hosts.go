package pg

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

const listsHosts = `^(postgres(?:ql)?://(?:[^/?#]*@)?)([^/?#@]*,[^/?#@]*)([/?].*)?$`

// SpellHosts moves a list such as one:5432,two:5433 from a URL's host into its query. libpq reads it in either place,
// and lib/pq only there. Any other URL comes back as it is.
func SpellHosts(dsn string) string {
	parts := regexp.MustCompile(listsHosts).FindStringSubmatch(strings.TrimSpace(dsn))
	if parts == nil {
		return dsn
	}
	user, list, rest := parts[1], parts[2], parts[3]

	var hosts, ports []string
	for address := range strings.SplitSeq(list, ",") {
		server := url.URL{Host: address}
		hosts = append(hosts, server.Hostname())
		ports = append(ports, cmp.Or(server.Port(), "5432"))
	}

	path, query, _ := strings.Cut(rest, "?")
	servers := url.Values{"host": {strings.Join(hosts, ",")}, "port": {strings.Join(ports, ",")}}
	return user + cmp.Or(path, "/") + "?" + strings.TrimSuffix(servers.Encode()+"&"+query, "&")
}
