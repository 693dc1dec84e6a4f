//go:build !linux

package realgitea

func (s *Server) launch() {
	s.t.Skip("only Linux ends Gitea when the test is killed")
}
