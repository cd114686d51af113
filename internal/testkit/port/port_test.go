package port_test

import (
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/port"
)

func TestAReservedPortGoesToNobodyElseBetweenTwoServers(t *testing.T) {
	reserved := map[string]bool{}
	for range 200 {
		address := port.Address(t)
		reserved[address] = true
		require.NoError(t, listen(t, address).Close())
	}

	// Of this many, dozens would get a port that was only closed.
	for range 3000 {
		other := listen(t, "127.0.0.1:0")
		require.False(t, reserved[other.Addr().String()])
		require.NoError(t, other.Close())
	}

	for address := range reserved {
		_, err := net.Dial("tcp", address)
		require.ErrorIs(t, err, syscall.ECONNREFUSED)
		require.NoError(t, listen(t, address).Close())
	}
}

func listen(t *testing.T, address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	return listener
}
