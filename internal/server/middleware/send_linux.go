package middleware

import (
	"context"
	"net"
	"net/http"
	"syscall"
)

// largeBody is about the size from which net/http sends an answer in several writes.
const largeBody = 4 << 10

type socketKey struct{}

// WithSocket is the http.Server's ConnContext that SendBody needs.
func WithSocket(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, socketKey{}, conn)
}

// SendBody writes an answer's body. For a large one it sets TCP_CORK, as nginx's tcp_nopush
// does, so that the kernel sends header and body together and wakes the client once.
func SendBody(w http.ResponseWriter, r *http.Request, body []byte) error {
	socket, plainTCP := r.Context().Value(socketKey{}).(*net.TCPConn)
	if !plainTCP || len(body) < largeBody {
		_, err := w.Write(body)
		return err
	}
	setCork(socket, 1)
	defer setCork(socket, 0)
	if _, err := w.Write(body); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// setCork fails only on a closed connection, which the next write reports.
func setCork(socket *net.TCPConn, value int) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_CORK, value) })
	}
}
