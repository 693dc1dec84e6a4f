// Package stateexample holds the test that keeps bugbot-state.example.json loadable and current.
package stateexample
