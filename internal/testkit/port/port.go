// Package port keeps a loopback port for a test whose server stops and starts again.
package port

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Reserve returns a port that the system gives to nobody else until the test ends. The test's own
// servers can listen on it, one after another, and between them it refuses connections.
//
// A port that is merely closed can go at once to any process that connects or listens. So a socket
// stays bound to it, and never listens.
func Reserve(t testing.TB) int {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	require.NoError(t, err)
	unix.CloseOnExec(socket)
	t.Cleanup(func() { _ = unix.Close(socket) })

	// macOS shares a port only between different addresses, so this one takes the wildcard.
	require.NoError(t, unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
	require.NoError(t, unix.Bind(socket, &unix.SockaddrInet4{}))

	bound, err := unix.Getsockname(socket)
	require.NoError(t, err)
	return bound.(*unix.SockaddrInet4).Port
}

// Address is Reserve, as a host and a port.
func Address(t testing.TB) string {
	t.Helper()
	return fmt.Sprintf("127.0.0.1:%d", Reserve(t))
}
