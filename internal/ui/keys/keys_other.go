//go:build !linux && !darwin

package keys

func single(int) (restore func(), ok bool) { return func() {}, true }
