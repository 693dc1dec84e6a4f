package gitlab

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/bugbot/bugbot/internal/forge"
)

const (
	pageSize = 100 // the most that GitLab gives
	maxPages = 200
)

// everyPage follows page numbers, not links: behind a proxy, those may name another host.
func everyPage[T any](list func(gl.ListOptions) ([]*T, *gl.Response, error)) ([]*T, error) {
	var all []*T
	page := int64(1)
	for range maxPages {
		items, reply, err := list(gl.ListOptions{Page: page, PerPage: pageSize})
		if err == nil && slices.Contains(items, nil) {
			err = errors.New("the list has an empty item")
		}
		if err != nil {
			return nil, failed(reply, err)
		}
		all = append(all, items...)
		if reply.NextPage == 0 {
			return all, nil
		}
		page = reply.NextPage
	}
	return nil, &forge.Error{Status: http.StatusOK, Message: fmt.Sprintf("the list has more than %d pages", maxPages)}
}

// failed is [forge.Failed] for the library's replies and errors.
func failed(reply *gl.Response, err error) error {
	// Its own text starts with the URL, which can be long enough to crowd out the reason.
	if e, ok := errors.AsType[*gl.ErrorResponse](err); ok && e.Message != "" {
		err = errors.New(e.Message)
	}
	if reply == nil {
		return forge.Failed(nil, err)
	}
	return forge.Failed(reply.Response, err)
}

// refusal returns the status with which a call was refused for good, or 0.
func refusal(err error) int {
	if e, ok := errors.AsType[*forge.Error](err); ok && forge.Refused(e) {
		return e.Status
	}
	return 0
}

func cannot(reason error) error {
	return fmt.Errorf("%w: %w", forge.ErrCannot, reason)
}
