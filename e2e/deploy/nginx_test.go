//go:build e2e

// Package deploy_test runs a wire behind the nginx configuration that ships in deploy/.
package deploy_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/port"
	"agentgram/internal/testkit/wiretest"
)

// host is a name on httptest's certificate. It is never looked up: clients dial nginx on loopback.
const host = "example.com"

// deployment is two instances behind nginx.
type deployment struct {
	instances []*harness.Wire
	listeners map[string]string // public port -> nginx's address
	trusting  *http.Transport
	dir       string // has nginx's logs
}

func deploy(t *testing.T, flags ...string) *deployment {
	first := harness.StartWire(t, append(flags, "--public-url", "https://"+host, "--trusted-proxies", "127.0.0.1")...)

	// Under root, nginx's workers run as nobody and keep large bodies here.
	dir := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))

	d := &deployment{
		instances: []*harness.Wire{first, first.Another()},
		listeners: map[string]string{"80": port.Address(t), "443": port.Address(t)},
		trusting:  writeCertificate(t, dir),
		dir:       dir,
	}
	d.startNginx(t, dir)
	return d
}

func writeFile(t *testing.T, dir, name string, content []byte) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
}

// writeCertificate gives nginx the certificate of httptest, and returns a transport that trusts it.
func writeCertificate(t *testing.T, dir string) *http.Transport {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()

	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certificate := issuer.Certificate().Raw

	writeFile(t, dir, "privkey.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	writeFile(t, dir, "fullchain.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	return issuer.Client().Transport.(*http.Transport)
}

func (d *deployment) startNginx(t *testing.T, dir string) {
	writeFile(t, dir, "agentgram.conf", d.fillIn(t, dir))
	writeFile(t, dir, "nginx.conf", []byte(`daemon off; pid nginx.pid; error_log stderr; error_log error.log; events {}
		http { access_log access.log; client_body_temp_path body; proxy_temp_path proxy;
			fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi; include agentgram.conf; }`))

	nginx, err := exec.LookPath("nginx")
	if err != nil {
		nginx = "/usr/sbin/nginx" // not on an ordinary user's PATH
	}
	harness.Start(t, exec.Command(nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr"))

	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", d.listeners["443"])
		return err == nil && conn.Close() == nil
	}, 30*time.Second, 10*time.Millisecond)
}

// fillIn changes the shipped file's names, paths and ports, and nothing else.
func (d *deployment) fillIn(t *testing.T, dir string) []byte {
	shipped, err := os.ReadFile(filepath.Join(harness.Root(t), "deploy", "nginx.conf"))
	require.NoError(t, err)
	conf := string(shipped)
	for _, change := range [][2]string{
		{"/etc/letsencrypt/live/wire.example.org", dir},
		{"wire.example.org", host},
		{"127.0.0.1:8080", strings.TrimPrefix(d.instances[0].URL, "http://")},
		{"# server 127.0.0.1:8081", "server " + strings.TrimPrefix(d.instances[1].URL, "http://")},
		{"listen 80;", "listen " + d.listeners["80"] + ";"},
		{"listen 443 ", "listen " + d.listeners["443"] + " "},
		{"listen [::]", "# "},
	} {
		require.Contains(t, conf, change[0])
		conf = strings.ReplaceAll(conf, change[0], change[1])
	}
	return []byte(conf)
}

// from returns the public site as a visitor at one loopback address reaches it.
func (d *deployment) from(t *testing.T, address string) *wiretest.Site {
	transport := d.trusting.Clone()
	transport.ForceAttemptHTTP2 = true
	transport.DialContext = func(ctx context.Context, network, public string) (net.Conn, error) {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(address)}}
		return dialer.DialContext(ctx, network, d.listeners[strings.TrimPrefix(public, host+":")])
	}
	t.Cleanup(transport.CloseIdleConnections)

	site := d.instances[0].Site
	site.URL = "https://" + host
	site.HTTP = &http.Client{Transport: transport}
	return &site
}
