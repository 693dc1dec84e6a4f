package session

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// A lease is a copy for reviewers. One session has it at a time, so an edit has one possible author.
type lease struct {
	*workspace.Copy
	holds string // the id of its snapshot; "" once a session has touched it
}

func (p *Pool) borrow(ctx context.Context, job Job) (*lease, error) {
	if job.Copy != nil {
		if err := job.Copy.Reset(ctx, job.Snapshot); err != nil {
			return nil, err
		}
		return &lease{Copy: job.Copy}, job.Prepare(job.Copy.Dir)
	}
	var l *lease
	p.mu.Lock()
	if n := len(p.copies); n > 0 {
		l, p.copies = p.copies[n-1], p.copies[:n-1]
	}
	p.mu.Unlock()
	if l != nil && (l.holds == job.Snapshot.ID || l.Reset(ctx, job.Snapshot) == nil) {
		l.holds = job.Snapshot.ID
		return l, nil
	}
	if l != nil {
		_ = l.Close() // beyond repair; a fresh one takes its place
	}
	c, err := p.Repo.Copy(ctx, job.Snapshot)
	return &lease{Copy: c, holds: job.Snapshot.ID}, err
}

// giveBack returns a copy, and an error if a reviewer altered a file of it. Files that it only added are cleared away.
func (p *Pool) giveBack(job Job, l *lease) error {
	if job.Copy != nil {
		return nil
	}
	edits, err := l.Edits()
	if err != nil || len(edits) > 0 {
		l.holds = ""
	}
	p.mu.Lock()
	p.copies = append(p.copies, l)
	p.mu.Unlock()
	if err != nil {
		return fmt.Errorf("its copy of the code could not be checked: %w", err)
	}
	var altered []string
	for _, e := range edits {
		if !e.Added {
			altered = append(altered, e.Path)
		}
	}
	if len(altered) > 0 {
		return fmt.Errorf("it altered %s, which a reviewer must only read", text.List(altered, 3))
	}
	return nil
}

// Close removes the pool's copies. Call it when no job is running.
func (p *Pool) Close() error {
	errs := make([]error, len(p.copies))
	var wg sync.WaitGroup
	for i, l := range p.copies {
		wg.Go(func() { errs[i] = l.Close() }) // the system takes its time to drop each watch
	}
	wg.Wait()
	p.copies = nil
	return errors.Join(errs...)
}
