package realgitea

import (
	"fmt"
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

var hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)"`)

// ReplyOnPage signs in, and sends the reply form that the request's page shows under a comment.
func (s *Server) ReplyOnPage(number int, as forgetest.Role, to forge.Comment, body string) {
	s.t.Helper()
	jar, err := cookiejar.New(nil)
	s.must(err)
	browser, address := http.Client{Jar: jar}, fmt.Sprint(s.url, "/", repo, "/pulls/", number)
	s.read(browser.PostForm(s.url+"/user/login", url.Values{"user_name": {string(as)}, "password": {password}}))

	_, page := s.read(browser.Get(address))
	_, page, _ = strings.Cut(page, `id="issuecomment-`+to.ID+`"`)
	_, page, _ = strings.Cut(page, `/files/reviews/comments"`)
	page, _, _ = strings.Cut(page, "</form>")
	form := url.Values{"content": {body}}
	for _, field := range hiddenField.FindAllStringSubmatch(page, -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	if !form.Has("reply") {
		s.t.Fatalf("the page has no reply form under comment %s", to.ID)
	}
	if status, _ := s.read(browser.PostForm(address+"/files/reviews/comments", form)); status != http.StatusOK {
		s.t.Fatalf("the reply %v got %d", form, status)
	}
}
