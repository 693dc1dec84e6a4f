package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// complaint returns the status and words of the failure that the server reported, if it
// did. A gateway that has begun its response reports one in the body, with status 200.
func (x *exchange) complaint() (status int, words string, failed bool) {
	status = x.status
	if status < http.StatusMultipleChoices {
		problem := problemIn(x.body)
		if !problem.Exists() {
			return 0, "", false
		}
		status = int(problem.Get("code").Int())
	}
	return status, cmp.Or(wordsOf(x.raw), http.StatusText(status)), true
}

func problemIn(body gjson.Result) gjson.Result {
	for _, path := range []string{"error", "0.error", "choices.0.error"} {
		if problem := body.Get(path); problem.IsObject() || problem.Str != "" {
			return problem
		}
	}
	return gjson.Result{}
}

// wordsOf returns what an error body says, and the bodies that gateways have wrapped in it.
// It takes members by name, since others quote the prompt or the model, who may speak of any failure.
func wordsOf(body string) string {
	body = strings.TrimSpace(body)
	if !json.Valid([]byte(body)) {
		return body
	}
	problem := problemIn(gjson.Parse(body))
	if !problem.Exists() {
		problem = gjson.Parse(body)
	}
	message := cmp.Or(problem.Str, problem.Get("message").Str)
	if message == "" {
		return body
	}
	words := wordsOf(message)
	if upstream := problem.Get("metadata.raw").String(); upstream != "" {
		words += ": " + wordsOf(upstream)
	}
	labels := []string{cmp.Or(problem.Get("code").Str, problem.Get("type").Str), problem.Get("status").Str, problem.Get("param").Str, problem.Get("details").String()}
	for _, label := range labels {
		if label != "" {
			words += " (" + label + ")"
		}
	}
	return words
}
