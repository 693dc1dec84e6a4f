// Instant is an agent that finds nothing, at once. It appends to the file that its argument
// names which numbered lines its prompt showed, as lines of "ANGLE FIRST LAST PATH".
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
)

func main() {
	var task struct{ Angle string }
	data, err := os.ReadFile(os.Getenv("BUGBOT_TASK"))
	check(err)
	check(json.Unmarshal(data, &task))
	prompt, err := io.ReadAll(os.Stdin)
	check(err)

	var seen, path []byte
	first, last := 0, 0
	flush := func() {
		if first > 0 {
			seen = fmt.Appendf(seen, "%s %d %d %s\n", task.Angle, first, last, path)
		}
		first = 0
	}
	for line := range bytes.Lines(prompt) {
		if heading, ok := bytes.CutPrefix(line, []byte("### ")); ok && bytes.Contains(heading, []byte(" (")) {
			flush()
			path = heading[:bytes.LastIndex(heading, []byte(" ("))]
		} else if number, _, ok := bytes.Cut(line, []byte(" |")); ok {
			if n, err := strconv.Atoi(string(number)); err == nil {
				if first == 0 || n != last+1 {
					flush()
					first = n
				}
				last = n
			}
		}
	}
	flush()
	out, err := os.OpenFile(os.Args[1], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	check(err)
	_, err = out.Write(seen)
	check(err)
	fmt.Println(`{"findings": []}`)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
