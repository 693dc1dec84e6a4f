// Fakeagent is the scripted model as a program of its own, which starts far sooner than a test binary.
package main

import "github.com/bugbot/bugbot/internal/testutil/fakeagent"

func main() { fakeagent.Main() }
