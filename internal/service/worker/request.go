package worker

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

const maxRequest = 1 << 20

// A request is the body of POST /v1/runs.
type request struct {
	Protocol       int    `json:"protocol"`
	Remote         string `json:"remote"`
	Branch         string `json:"branch"`
	Directory      string `json:"directory"`
	StateDirectory string `json:"state_directory"`
	Repo           string `json:"repo"`
	Host           string `json:"host"`
	Agent          struct {
		Command     []string          `json:"command"`
		Environment map[string]string `json:"environment"`
		AuthMethod  string            `json:"auth_method"`
		Mode        string            `json:"mode"`
		Model       string            `json:"model"`
		Effort      string            `json:"effort"`
	} `json:"agent"`
	Verify []string `json:"verify"`
}

// readRequest returns the request, or the status and the reason to refuse it with.
func readRequest(w http.ResponseWriter, r *http.Request) (req request, status int, err error) {
	if kind, _, err := mime.ParseMediaType(r.Header.Get("Content-Type")); err != nil || kind != "application/json" {
		return req, http.StatusUnsupportedMediaType, errors.New("the content type must be application/json")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		return req, http.StatusBadRequest, fmt.Errorf("the request must be whole and at most 1 MiB: %w", err)
	}
	// Another version may have other fields, so its number is looked at first.
	if v := gjson.GetBytes(body, "protocol"); gjson.ValidBytes(body) && v.Type == gjson.Number && v.Num != protocol {
		return req, http.StatusPreconditionFailed, errProtocol
	}
	switch err := json.Unmarshal(body, &req, json.RejectUnknownMembers(true)); {
	case err != nil:
		return req, http.StatusBadRequest, fmt.Errorf("the request is not one object with the protocol's fields: %w", err)
	case !gjson.ParseBytes(body).IsObject():
		return req, http.StatusBadRequest, errors.New("the request must be an object")
	case req.Protocol != protocol:
		return req, http.StatusPreconditionFailed, errProtocol
	}
	return req, 0, nil
}

var errProtocol = fmt.Errorf("this worker speaks only protocol %d", protocol)
