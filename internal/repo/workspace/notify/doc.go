// Package notify asks the system which files of a tree were touched.
//
// It reads inotify's queue on demand, so that every change made before a call is in
// that call's answer. A library that delivers events through a channel cannot promise that.
package notify
