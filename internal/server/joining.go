package server

import (
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// httpBuffer is the size of net/http's write buffer. It sends a longer answer
// in two parts, and each costs a pass through the network stack at both ends.
const httpBuffer = 4096

var firstParts = sync.Pool{New: func() any { return new([httpBuffer]byte) }}

// joiningListener gives connections that send those two parts together. Its
// server needs sendHeld as its ConnState, and must stream no answer.
type joiningListener struct{ net.Listener }

func (l joiningListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &joiningConn{Conn: conn}, nil
}

type joiningConn struct {
	net.Conn
	held atomic.Pointer[[httpBuffer]byte]
}

func (c *joiningConn) Write(part []byte) (int, error) {
	first := c.held.Swap(nil)
	switch {
	case first != nil:
		defer firstParts.Put(first)
		written, err := (&net.Buffers{first[:], part}).WriteTo(c.Conn)
		return max(int(written)-httpBuffer, 0), err
	case len(part) == httpBuffer:
		first = firstParts.Get().(*[httpBuffer]byte)
		copy(first[:], part)
		c.held.Store(first)
		return httpBuffer, nil
	default:
		return c.Conn.Write(part)
	}
}

// flush sends a first part that no second one has followed.
func (c *joiningConn) flush() (err error) {
	if first := c.held.Swap(nil); first != nil {
		_, err = c.Conn.Write(first[:])
	}
	return err
}

func (c *joiningConn) Close() error { return errors.Join(c.flush(), c.Conn.Close()) }

// CloseWrite lets a client read a refusal while its body is still arriving.
func (c *joiningConn) CloseWrite() error {
	return errors.Join(c.flush(), c.Conn.(*net.TCPConn).CloseWrite())
}

func sendHeld(conn net.Conn, state http.ConnState) {
	if joining, ok := conn.(*joiningConn); ok && state == http.StateIdle && joining.flush() != nil {
		conn.Close()
	}
}
