// Package worker serves one-shot patrol scans over HTTP on a Unix socket.
//
// It speaks version 1 of the Brokk Town worker protocol, and runs one scan at a time.
// Whoever can connect can name a program to run, so only the socket's owner may connect.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/acp"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/service/patrol"
)

const (
	protocol = 1

	// readPatience is the time that a client has to send a request.
	readPatience = 30 * time.Second
)

type worker struct {
	version  string
	settings patrol.Settings
	busy     sync.Mutex
	closing  context.Context
	shutdown context.CancelFunc
}

// Serve answers requests until one asks it to shut down, or until ctx ends, which also cancels
// a scan. It removes the socket. The settings give what the protocol does not, such as the caps.
func (s *Socket) Serve(ctx context.Context, version string, settings patrol.Settings) error {
	defer s.lock.Close()
	w := &worker{version: version, settings: settings}
	w.closing, w.shutdown = context.WithCancel(ctx)
	defer w.shutdown()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/initialize", w.initialize)
	mux.HandleFunc("POST /v1/runs", w.run)
	mux.HandleFunc("POST /v1/shutdown", func(rw http.ResponseWriter, _ *http.Request) {
		w.shutdown()
		reply(rw, http.StatusAccepted, map[string]bool{"stopping": true})
	})
	server := &http.Server{Handler: mux, ReadTimeout: readPatience, IdleTimeout: time.Hour, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() {
		failed <- server.Serve(s.listener)
		w.shutdown()
	}()
	<-w.closing.Done()
	w.busy.Lock() // the socket stays until the scan has ended, so that no other worker takes its place too soon
	err := server.Shutdown(context.WithoutCancel(ctx))
	if cause := <-failed; !errors.Is(cause, http.ErrServerClosed) {
		return cause
	}
	return errors.Join(err, ctx.Err())
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func refuse(w http.ResponseWriter, status int, why string) {
	reply(w, status, map[string]string{"error": why})
}

func (w *worker) initialize(rw http.ResponseWriter, _ *http.Request) {
	reply(rw, http.StatusOK, map[string]any{
		"protocol": protocol, "minimum_protocol": protocol, "bot": "bug-bot", "version": w.version,
		"capabilities": []string{"run", "progress", "bug-scan"},
	})
}

func (w *worker) run(rw http.ResponseWriter, r *http.Request) {
	req, status, err := readRequest(rw, r)
	switch {
	case err != nil:
		refuse(rw, status, err.Error())
		return
	case w.closing.Err() != nil:
		refuse(rw, http.StatusConflict, "the worker is shutting down")
		return
	case !w.busy.TryLock():
		refuse(rw, http.StatusConflict, "a scan is under way")
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	rw.Header().Set("Content-Type", "application/x-ndjson")
	s := &stream{w: rw, gone: cancel}
	err = func() error {
		defer w.busy.Unlock() // before the last event, on which a client may send its next run
		return w.scan(ctx, req, s)
	}()
	switch {
	case err == nil:
		s.send(event{Type: "complete"})
	case ctx.Err() != nil:
		s.send(event{Type: "canceled", Error: "the scan was canceled; what it had finished is saved"})
	default:
		s.send(event{Type: "error", Error: redact.Text(err.Error())})
	}
}

func (w *worker) scan(ctx context.Context, req request, s *stream) error {
	s.progress(patrol.Fetching, "looking for the branch's latest commit")
	if req.Remote == "" {
		return fault.New("the request names no remote", "Give a repository's URL or folder in \"remote\".")
	}
	if len(req.Agent.Command) == 0 {
		return fault.New("the request names no agent",
			"Give an ACP agent's program and arguments in \"agent.command\".")
	}
	a, err := acp.New(acp.Settings{Command: req.Agent.Command, Environment: req.Agent.Environment, AuthMethod: req.Agent.AuthMethod, Mode: req.Agent.Mode})
	if err != nil {
		return err
	}
	checkout, err := patrol.Open(ctx, patrol.Target{Source: req.Remote, Branch: req.Branch, Directory: req.Directory, StateDirectory: req.StateDirectory})
	if err != nil {
		return err
	}
	settings := w.settings
	settings.Once, settings.Changed, settings.Scan.Events = true, s.stage, s.loop
	settings.Scan.Agents, settings.Scan.Model, settings.Scan.Effort = []agent.Agent{a}, req.Agent.Model, req.Agent.Effort
	settings.Publish.Host, settings.Publish.Repo = req.Host, req.Repo
	if len(req.Verify) > 0 {
		settings.Publish.Verify = req.Verify
	}
	return checkout.Run(ctx, settings)
}
