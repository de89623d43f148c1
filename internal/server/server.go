// Package server wires AME together and runs it, as a value that tests can start.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/rs/zerolog"

	"example.com/ame/internal/events"
	"example.com/ame/internal/handlers"
	"example.com/ame/internal/server/middleware"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/web"
)

const (
	headerTimeout = 5 * time.Second
	idleTimeout   = 2 * time.Minute
	drainTimeout  = 20 * time.Second
	maxHeaderSize = 64 << 10
)

// Server is a running AME.
type Server struct {
	*Backend
	// URL is where it can be reached from this machine.
	URL string
	// Router holds the routes of the API.
	Router *chi.Mux

	http           *http.Server
	failed         chan error
	stopBackground func()
}

// Start migrates the database and begins to serve.
func Start(ctx context.Context, config settings.Settings, log zerolog.Logger) (*Server, error) {
	if err := config.CheckServing(); err != nil {
		return nil, err
	}
	tlsConfig, err := loadTLS(config, log)
	if err != nil {
		return nil, err
	}
	backend, err := openToServe(ctx, config, log)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		backend.Close()
		return nil, fmt.Errorf("%w: set AME_LISTEN to a free address", err)
	}
	s := &Server{Backend: backend, URL: localURL(listener, tlsConfig), Router: handlers.New(backend.Service, log), failed: make(chan error, 1)}
	s.Service.SiteURL = cmp.Or(config.PublicURL, s.URL)
	web.Mount(s.Router, backend.Service, config.BehindProxy)
	if err := s.announce(ctx, config, log); err != nil {
		listener.Close()
		backend.Close()
		return nil, err
	}
	s.http = &http.Server{
		Handler: s.Router, TLSConfig: tlsConfig, ErrorLog: stdlog.New(log, "", 0), MaxHeaderBytes: maxHeaderSize, ConnContext: middleware.WithSocket,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: handlers.BodyTimeout, WriteTimeout: handlers.AnswerTimeout, IdleTimeout: idleTimeout,
	}
	s.startBackground(config, log)
	go func() {
		if tlsConfig != nil {
			s.failed <- s.http.ServeTLS(listener, "", "")
		} else {
			s.failed <- s.http.Serve(listener)
		}
	}()
	return s, nil
}

func (s *Server) startBackground(config settings.Settings, log zerolog.Logger) {
	ctx, cancel := context.WithCancel(context.Background())
	var loops sync.WaitGroup
	loops.Go(func() { s.Store.Relay(ctx, s.Service.Keys.IDs()) })
	loops.Go(func() { s.Service.KeepUp(ctx, log) })
	loops.Go(func() { s.Service.Notify(ctx, log) })
	if config.OpenLineageURL != "" {
		loops.Go(func() {
			events.LineageSender{URL: config.OpenLineageURL, APIKey: config.OpenLineageAPIKey, Outbox: s.Store, Log: log}.Run(ctx)
		})
	}
	s.stopBackground = func() {
		cancel()
		loops.Wait()
	}
}

// Wait serves until ctx ends, and then stops.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return s.Stop()
	case err := <-s.failed:
		return errors.Join(err, s.Stop())
	}
}

// Stop lets the requests under way finish, and then closes the database.
func (s *Server) Stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	defer s.Close()
	defer s.stopBackground()
	s.Service.StopWaiting()
	return errors.Join(s.http.Shutdown(ctx), s.http.Close())
}
