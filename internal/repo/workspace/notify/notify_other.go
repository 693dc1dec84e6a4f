//go:build !linux

package notify

// Log stands for a system that cannot list changes on demand: it always says that anything may have changed.
type Log struct{}

// New returns a log for folders under root.
func New(string) *Log { return &Log{} }

// Watch does nothing on this system.
func (*Log) Watch(string) {}

// Drain is never complete on this system.
func (*Log) Drain() (files []string, complete bool) { return nil, false }

// Close does nothing on this system.
func (*Log) Close() {}
