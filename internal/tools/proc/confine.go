package proc

import (
	"context"
	"os/exec"
	"slices"
)

// A Confinement limits what a child can do.
type Confinement interface {
	// Start calls start, which starts cmd, and may change cmd first. Once the child
	// has ended by itself, ran says whether it was the program that ran, and not only its wrapper.
	Start(cmd *exec.Cmd, start func() error) (ran func() error, err error)
}

type confinementKey struct{}

// Confine returns a context under which [Run] confines every child, so that no helper command can be forgotten.
func Confine(ctx context.Context, c Confinement) context.Context {
	return context.WithValue(ctx, confinementKey{}, c)
}

func confinementOf(ctx context.Context) Confinement {
	if c, ok := ctx.Value(confinementKey{}).(Confinement); ok {
		return c
	}
	return unconfined{}
}

type unconfined struct{}

func (unconfined) Start(_ *exec.Cmd, start func() error) (func() error, error) {
	return func() error { return nil }, start()
}

// WithEnv returns a context under which [Run] also gives every child these variables.
func WithEnv(ctx context.Context, env []string) context.Context {
	return Confine(ctx, withEnv{confinementOf(ctx), env})
}

type withEnv struct {
	Confinement
	env []string
}

func (c withEnv) Start(cmd *exec.Cmd, start func() error) (func() error, error) {
	cmd.Env = slices.Concat(cmd.Env, c.env)
	return c.Confinement.Start(cmd, start)
}
