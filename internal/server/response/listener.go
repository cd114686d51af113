package response

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// maxHeld bounds the copy that is made to save a system call.
const maxHeld = 32 << 10

// Coalesce has a server send each page in one write. By itself net/http sends the first 4 KB and
// then the rest, and that second write adds a quarter to the CPU time of a cached page.
// Serve the listener that it returns.
func Coalesce(server *http.Server, l net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}
	return listener{l}
}

type connKey struct{}

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if tcp, ok := c.(*net.TCPConn); ok {
		return &conn{TCPConn: tcp}, nil
	}
	return c, err
}

// conn keeps back what is written while held is set. It needs no lock: over HTTP/1 only the
// goroutine of the current request writes.
type conn struct {
	*net.TCPConn
	held *[]byte
}

var heldBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (c *conn) Write(p []byte) (int, error) {
	if c.held == nil {
		return c.TCPConn.Write(p)
	}
	*c.held = append(*c.held, p...)
	return len(p), nil
}

// writeBody ends a response. A failed write is no fault: the reader has left.
func writeBody(w http.ResponseWriter, r *http.Request, body []byte) {
	c, ok := r.Context().Value(connKey{}).(*conn)
	if !ok || len(body) > maxHeld {
		_, _ = w.Write(body)
		return
	}

	held := heldBuffers.Get().(*[]byte)
	defer heldBuffers.Put(held)
	*held = (*held)[:0]

	c.held = held
	_, _ = w.Write(body)
	_ = http.NewResponseController(w).Flush()
	c.held = nil

	if _, err := c.Write(*held); err != nil {
		_ = c.Close() // or the server would take the response for sent
	}
}
