package forgetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/forge"
)

// Contract holds a client to what [forge.Forge] promises. connect makes one; its token may be "".
func Contract(t *testing.T, s Server, connect func(a forge.Address, token string) (forge.Forge, error)) {
	clone := NewClone(t, s)
	old := strings.Repeat("same\n", 40)
	clone.Push("a.txt", "one\ntwo\n"+old, "old name.txt", "moved\n"+strings.ToUpper(old))
	clone.Git("checkout", "-qb", "work")
	clone.Git("mv", "old name.txt", "new name.txt")
	head := clone.Push("a.txt", "zero\none\ntwo\n"+old, "new name.txt", "edited\n"+strings.ToUpper(old))
	address := s.Address()
	address.Number = s.Open("work", "A title", "A text")
	clone.Git("checkout", "-q", "main")
	base := clone.Push("b.txt", "later\n")
	s.Settle(address.Number)

	proxy := NewProxy(t, address.Server)
	address.Server = proxy.URL
	as := func(token string) forge.Forge {
		f, err := connect(address, token)
		must(t, err)
		return f
	}
	ctx, bot := t.Context(), as(s.Token(Bot))
	find := func(t *testing.T, body string) forge.Comment {
		t.Helper()
		all, err := bot.Comments(ctx)
		must(t, err)
		found := slices.DeleteFunc(all, func(c forge.Comment) bool { return c.Body != body })
		if len(found) != 1 {
			t.Fatalf("%d comments say %q, want 1", len(found), body)
		}
		return found[0]
	}
	added := forge.Place{Commit: head, Path: "a.txt", OldPath: "a.txt", Line: 1}

	t.Run("the request has the base as it is now", func(t *testing.T) {
		for _, f := range []forge.Forge{bot, as("")} {
			r, err := f.Request(ctx)
			must(t, err)
			if want := (forge.Request{URL: r.URL, Title: "A title", Body: "A text", BaseBranch: "main", Base: base, Head: head}); r != want || r.URL == "" {
				t.Errorf("got %+v, want %+v", r, want)
			}
		}
	})
	t.Run("a comment is its own, and can be edited", func(t *testing.T) {
		must(t, bot.Post(ctx, "<!-- marker -->\nfirst"))
		c := find(t, "<!-- marker -->\nfirst")
		must(t, bot.Edit(ctx, c, "second"))
		s.Say(address.Number, Outsider, nil, "forged")
		if now, other := find(t, "second"), find(t, "forged"); now.ID != c.ID || !now.Own || now.URL == "" || other.Own || other.Author.Login != string(Outsider) {
			t.Errorf("got %+v and %+v", now, other)
		}
	})
	t.Run("threads go on lines, and keep their replies apart", func(t *testing.T) {
		must(t, bot.OpenThread(ctx, added, "added"))
		must(t, bot.OpenThread(ctx, forge.Place{Commit: head, Path: "a.txt", OldPath: "a.txt", Line: 3, OldLine: 2}, "unchanged"))
		must(t, bot.OpenThread(ctx, forge.Place{Commit: head, Path: "new name.txt", OldPath: "old name.txt", Line: 1}, "renamed"))
		first, second := find(t, "added"), find(t, "unchanged")
		s.Say(address.Number, Maintainer, &first, "reply")
		if reply := find(t, "reply"); first.Thread == "" || reply.Thread != first.Thread || second.Thread == first.Thread || reply.Own || !first.Own {
			t.Errorf("got %+v, %+v and %+v", first, second, reply)
		}
		must(t, bot.Edit(ctx, second, "edited"))
		find(t, "edited")
	})
	t.Run("a thread is placed or refused", func(t *testing.T) {
		for i, at := range []forge.Place{added, {Commit: head, Path: "a.txt", OldPath: "a.txt", Line: 40, OldLine: 39}} {
			body := fmt.Sprint("awkward ", i)
			if err := bot.OpenThread(ctx, at, body); errors.Is(err, forge.ErrCannot) {
				continue
			} else if err != nil || find(t, body).Thread == find(t, "added").Thread {
				t.Errorf("%+v: %v, or it shares a thread", at, err)
			}
		}
	})
	t.Run("a thread is resolved, or cannot be", func(t *testing.T) {
		for _, resolved := range []bool{true, false} {
			err := bot.Resolve(ctx, find(t, "added"), resolved)
			if !errors.Is(err, forge.ErrCannot) && (err != nil || find(t, "added").Resolved != resolved) {
				t.Errorf("resolved %t: %v", resolved, err)
			}
		}
	})
	t.Run("it knows who may write, or says that it cannot", func(t *testing.T) {
		for body, want := range map[string]bool{"reply": true, "forged": false} {
			if got, err := bot.MayWrite(ctx, find(t, body).Author); got != want || err != nil {
				t.Errorf("the author of %q: %t, %v", body, got, err)
			}
			if got, err := as(s.Token(Limited)).MayWrite(ctx, find(t, body).Author); !errors.Is(err, forge.ErrCannot) && (got != want || err != nil) {
				t.Errorf("with a limited token, the author of %q: %t, %v", body, got, err)
			}
		}
	})
	t.Run("a token that only reads is denied", func(t *testing.T) {
		reader := as(s.Token(Reader))
		_, err := reader.Comments(ctx)
		must(t, err)
		if err := reader.Post(ctx, "denied"); !forge.Denied(err) {
			t.Errorf("got %v", err)
		}
		if _, err := as("").Comments(ctx); !forge.Denied(err) {
			t.Errorf("with no token: %v", err)
		}
	})
	t.Run("a failure at any call is reported, and nothing is sent again", func(t *testing.T) {
		own, author, line := find(t, "second"), find(t, "reply").Author, 0
		for name, call := range map[string]func(forge.Forge) error{
			"Request":  func(f forge.Forge) error { _, err := f.Request(ctx); return err },
			"Comments": func(f forge.Forge) error { _, err := f.Comments(ctx); return err },
			"MayWrite": func(f forge.Forge) error { _, err := f.MayWrite(ctx, author); return err },
			"Post":     func(f forge.Forge) error { return f.Post(ctx, "again") },
			"Edit":     func(f forge.Forge) error { return f.Edit(ctx, own, "second") },
			"OpenThread": func(f forge.Forge) error {
				line++
				return f.OpenThread(ctx, forge.Place{Commit: head, Path: "new name.txt", OldPath: "old name.txt", Line: 2 + line%3, OldLine: 2 + line%3}, "again")
			},
		} {
			for n := 0; ; n++ {
				proxy.Reset(func(i int, _ Call) Fault { return map[bool]Fault{true: FailBefore}[i == n] })
				err := call(bot)
				calls := proxy.Reset(nil)
				if len(calls) <= n {
					break
				}
				if e, ok := errors.AsType[*forge.Error](err); !ok || e.Status != 502 || forge.Refused(err) || len(calls) != n+1 {
					t.Errorf("%s with call %d failing: %v, after %v", name, n, err, calls)
				}
			}
		}
	})
	t.Run("every page is read, oldest first", func(t *testing.T) {
		thread := find(t, "added")
		var want []string
		for i := range 105 {
			want = append(want, fmt.Sprint("page ", i))
			s.Say(address.Number, Outsider, &thread, want[i])
			s.Say(address.Number, Outsider, nil, "more")
		}
		all, err := bot.Comments(ctx)
		must(t, err)
		var got []string
		more := 0
		for _, c := range all {
			if strings.HasPrefix(c.Body, "page ") && c.Thread == thread.Thread {
				got = append(got, c.Body)
			} else if c.Body == "more" {
				more++
			}
		}
		if !slices.Equal(got, want) || more != len(want) {
			t.Errorf("got %d comments, and the replies %q", more, got)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
