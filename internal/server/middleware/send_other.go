//go:build !linux

package middleware

import (
	"context"
	"net"
	"net/http"
)

// WithSocket is the http.Server's ConnContext. Only Linux needs one.
func WithSocket(ctx context.Context, _ net.Conn) context.Context { return ctx }

// SendBody writes an answer's body.
func SendBody(w http.ResponseWriter, _ *http.Request, body []byte) error {
	_, err := w.Write(body)
	return err
}
