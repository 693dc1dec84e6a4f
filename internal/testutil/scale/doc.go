// Package scale holds the benchmarks of bugbot's own overhead: the built program,
// an agent that answers at once, and repositories made from Go's source tree.
package scale
