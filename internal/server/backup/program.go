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
	"agentgram/store"
)

// run runs one of Postgres's programs on a database.
func run(ctx context.Context, dsn string, in io.Reader, out io.Writer, name string, args ...string) error {
	config, err := store.ParseDSN(dsn)
	if err != nil {
		return err
	}
	program, err := localpg.Program(ctx, strings.TrimSpace(dsn), name)
	if err != nil {
		return err
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, program, append(args, "--no-password", "--dbname", connectionString(config))...)
	// Other users can read a command line, but not an environment.
	command.Env = append(os.Environ(), "PGPASSWORD="+config.Password)
	command.Stdin, command.Stdout, command.Stderr = in, out, &complaints
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return nil
}

// connectionString tells libpq where the wire connects, without the password. The URL as typed would
// not do: libpq reads some differently, and falls back to no encryption where lib/pq does not.
func connectionString(c pq.Config) string {
	var hosts, addresses, ports []string
	for _, server := range append([]pq.ConfigMultihost{{Host: c.Host, Hostaddr: c.Hostaddr, Port: c.Port}}, c.Multi...) {
		address, _ := server.Hostaddr.MarshalText() // empty if there is none
		hosts, addresses, ports = append(hosts, server.Host), append(addresses, string(address)), append(ports, strconv.Itoa(int(server.Port)))
	}
	settings := [][2]string{
		{"host", strings.Join(hosts, ",")}, {"hostaddr", strings.Join(addresses, ",")}, {"port", strings.Join(ports, ",")},
		{"dbname", c.Database}, {"user", c.User}, {"passfile", c.Passfile}, {"options", c.Options},
		{"target_session_attrs", string(c.TargetSessionAttrs)}, {"connect_timeout", strconv.Itoa(int(c.ConnectTimeout.Seconds()))},
		{"sslmode", string(cmp.Or(c.SSLMode, pq.SSLModeRequire))},
	}
	if !c.SSLInline { // or these would be the keys themselves
		settings = append(settings, [][2]string{{"sslcert", c.SSLCert}, {"sslkey", c.SSLKey}, {"sslrootcert", c.SSLRootCert}}...)
	}
	var pairs []string
	for _, setting := range settings {
		if name, value := setting[0], setting[1]; value != "" {
			pairs = append(pairs, name+"='"+strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value)+"'")
		}
	}
	return strings.Join(pairs, " ")
}
