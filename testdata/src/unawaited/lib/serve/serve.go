package serve

import (
	"context"
	"errors"
	"log"
	"net/http"
	"sync"

	"golang.org/x/sync/errgroup"
)

func Abandoned(ctx context.Context, srv *http.Server) error {
	go func() { // want "Abandoned can return while Shutdown is still draining requests"
		<-ctx.Done()
		srv.Shutdown(context.Background())
	}()
	return srv.ListenAndServe()
}

type Server struct {
	http    *http.Server
	drained chan struct{}
}

func (s *Server) stopOn(ctx context.Context) {
	<-ctx.Done()
	if err := s.http.Shutdown(context.Background()); err != nil {
		log.Print(err)
	}
}

func (s *Server) ThroughMethods(ctx context.Context) error {
	go s.stopOn(ctx) // want "ThroughMethods can return while Shutdown"
	if err := s.http.ListenAndServe(); err != nil && !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) SignalEscapes(ctx context.Context) error {
	go func() {
		defer close(s.drained)
		s.stopOn(ctx)
	}()
	return s.http.ListenAndServe()
}

func Joined(ctx context.Context, srv *http.Server) error {
	drained := make(chan error, 1)
	go func() {
		<-ctx.Done()
		drained <- srv.Shutdown(context.Background())
	}()
	err := srv.ListenAndServe()
	if errors.Is(err, http.ErrServerClosed) {
		return <-drained
	}
	return err
}

func FailureIsOnlyLogged(ctx context.Context, srv *http.Server) {
	if err := Joined(ctx, srv); err != nil {
		log.Print(err)
	}
}

func JoinedUnlessItFails(ctx context.Context, srv *http.Server) {
	drained := make(chan error)
	go func() {
		<-ctx.Done()
		drained <- srv.Shutdown(context.Background())
	}()
	if err := srv.ListenAndServe(); err != http.ErrServerClosed {
		log.Print(err)
		return
	}
	<-drained
}

func Grouped(ctx context.Context, srv *http.Server) error {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(srv.ListenAndServe)
	g.Go(func() error {
		<-ctx.Done()
		return srv.Shutdown(context.Background())
	})
	return g.Wait()
}

func Background(ctx context.Context, srv *http.Server) {
	go srv.ListenAndServe()
	go func() {
		<-ctx.Done()
		srv.Shutdown(context.Background())
	}()
}

func OtherServer(ctx context.Context, srv, debug *http.Server) error {
	go func() {
		<-ctx.Done()
		debug.Shutdown(context.Background())
	}()
	return srv.ListenAndServe()
}

// Serve returns only after Shutdown has begun, and so after the Add.
func CountedBeforeShutdown(ctx context.Context, srv *http.Server) error {
	var draining sync.WaitGroup
	defer draining.Wait()
	go func() {
		<-ctx.Done()
		draining.Add(1)
		defer draining.Done()
		srv.Shutdown(context.Background())
	}()
	return srv.ListenAndServe()
}
