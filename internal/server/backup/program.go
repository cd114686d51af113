package backup

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"agentgram/internal/server/localpg"
	"agentgram/store/pg"
)

// run runs one of Postgres's programs on a database.
func run(ctx context.Context, dsn string, in io.Reader, out io.Writer, name string, args ...string) error {
	config, err := pg.ParseDSN(dsn)
	if err != nil {
		return err
	}
	program, err := localpg.Program(ctx, dsn, name)
	if err != nil {
		return err
	}

	var stderr bytes.Buffer
	args = append(args, "--no-password", "--dbname", connectionString(config))
	command := exec.CommandContext(ctx, program, args...)
	// Other users can read a command line, but not an environment.
	command.Env = append(os.Environ(), "PGPASSWORD="+config.Password)
	command.Stdin = in
	command.Stdout = out
	command.Stderr = &stderr

	if err := command.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

// connectionString tells libpq where the wire connects, without the password. The URL as typed would
// not do: libpq reads some differently, and falls back to no encryption where lib/pq does not.
func connectionString(c pq.Config) string {
	var pairs []string
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	set := func(name, value string) {
		if value != "" {
			pairs = append(pairs, name+"='"+escape(value)+"'")
		}
	}

	var hosts, addresses, ports []string
	first := pq.ConfigMultihost{Host: c.Host, Hostaddr: c.Hostaddr, Port: c.Port}
	for _, server := range append([]pq.ConfigMultihost{first}, c.Multi...) {
		address, _ := server.Hostaddr.MarshalText() // empty if there is none
		hosts = append(hosts, server.Host)
		addresses = append(addresses, string(address))
		ports = append(ports, strconv.Itoa(int(server.Port)))
	}
	set("host", strings.Join(hosts, ","))
	set("hostaddr", strings.Join(addresses, ","))
	set("port", strings.Join(ports, ","))

	set("dbname", c.Database)
	set("user", c.User)
	set("passfile", c.Passfile)
	set("options", c.Options)
	set("target_session_attrs", string(c.TargetSessionAttrs))
	set("connect_timeout", strconv.Itoa(int(c.ConnectTimeout.Seconds())))
	set("sslmode", string(cmp.Or(c.SSLMode, pq.SSLModeRequire)))

	if !c.SSLInline { // or these would be the keys themselves
		set("sslcert", c.SSLCert)
		set("sslkey", c.SSLKey)
		set("sslrootcert", c.SSLRootCert)
	}
	return strings.Join(pairs, " ")
}
