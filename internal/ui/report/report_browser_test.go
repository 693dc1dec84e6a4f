package report

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

const chromium = "chromium-headless-shell"

// A browser is a tab of Chromium, driven by the DevTools protocol over a pair of pipes.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
	events  []gjson.Result
}

// openPage loads a page from a file, in a browser that is offline and resolves no name.
func openPage(t *testing.T, page string) *browser {
	t.Helper()
	testenv.Need(t, chromium)
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "report.html")
	must(os.WriteFile(file, []byte(page), 0o600))
	in, to, err := os.Pipe()
	must(err)
	from, out, err := os.Pipe()
	must(err)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	cmd := exec.CommandContext(ctx, chromium, "--remote-debugging-pipe", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
		"--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND")
	cmd.Env, cmd.ExtraFiles = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, []*os.File{in, out}
	must(cmd.Start())
	in.Close()
	out.Close()
	must(from.SetReadDeadline(time.Now().Add(2 * time.Minute)))
	t.Cleanup(func() {
		fmt.Fprint(to, `{"id":0,"method":"Browser.close"}`+"\x00")
		to.Close()
		_ = cmd.Wait() // how the browser ends says nothing of the page
		from.Close()
		cancel()
	})

	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	target := b.call("Target.createTarget", object{"url": "about:blank"}).Get("targetId").Str
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true}).Get("sessionId").Str
	for _, domain := range []string{"Network", "Log", "Runtime"} {
		b.call(domain+".enable", object{})
	}
	b.call("Network.emulateNetworkConditions", object{"offline": true, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1})
	b.call("Page.navigate", object{"url": "file://" + file})
	for b.eval(`location.protocol + document.readyState`) != "file:complete" {
		time.Sleep(20 * time.Millisecond)
	}
	return b
}

func (b *browser) call(method string, params object) gjson.Result {
	b.t.Helper()
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	if err == nil {
		_, err = b.to.Write(append(data, 0))
	}
	for err == nil {
		var text string
		text, err = b.from.ReadString(0)
		switch reply := gjson.Parse(text); {
		case reply.Get("id").Int() != int64(b.calls):
			b.events = append(b.events, reply)
		case reply.Get("error").Exists() || reply.Get("result.exceptionDetails").Exists():
			b.t.Fatalf("%s: %s", data, text)
		default:
			return reply.Get("result")
		}
	}
	b.t.Fatalf("%s: %v", method, err)
	return gjson.Result{}
}

func (b *browser) eval(script string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", object{"expression": script}).Get("result.value").String()
}

func (b *browser) want(script, want string) {
	b.t.Helper()
	if got := b.eval(script); got != want {
		b.t.Errorf("%s is %q, want %q", script, got, want)
	}
}

func (b *browser) set(id, value string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`{ const e = document.getElementById(%q); e.value = %q; e.dispatchEvent(new Event("input")) }`, id, value))
}

func TestThePageInABrowser(t *testing.T) {
	r := sample(t)
	for i := range 10_000 {
		r.state.Coverage[fmt.Sprintf("pkg/f%04d.go", i)] = []*state.Review{{Version: "1", Angles: []string{"open-sweep", "races"}}}
	}
	b := openPage(t, write(t, "html", r))

	b.want(`[document.title, document.compatMode, document.scripts.length, document.querySelectorAll("img, a:not([href^='./'])").length].join()`, "NOT_CLEAN · bugbot report,CSS1Compat,2,0")
	b.want(`["#scope", "details:nth-child(2) summary", "#map thead", "#map tbody"].every(s => document.querySelector(s).textContent.includes("</script><script>"))`, "true")

	for _, step := range [][4]string{
		{"", "", "", "1 2 3 4 5"}, {"LOCK", "", "", "1 4"}, {"zebra main.go", "", "", "3"}, {"", "HIGH", "", "1 2 4"},
		{"", "CRITICAL", "", "1"}, {"", "", "dismissed", "4"}, {"lock", "HIGH", "open", "1"}, {"nothing has this", "", "", ""},
	} {
		b.set("text", step[0])
		b.set("priority", step[1])
		b.set("status", step[2])
		b.want(`[...document.querySelectorAll("#findings > details")].filter(d => d.checkVisibility()).map(d => d.textContent.match(/b00000(\d)/)[1]).join(" ")`, step[3])
	}

	const shown = `[byId("page").value, byId("map").tBodies[0].rows.length, byId("map").rows[1].textContent].join()`
	b.eval(`byId("next").click()`)
	b.want(shown, "101–200 of 10,001,100,pkg/f0099.go·■■")
	b.set("path", "f9876")
	b.want(shown, "1–1 of 1,1,pkg/f9876.go·■■")

	for scheme, colour := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(18, 22, 28)"} {
		b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
		b.want(`getComputedStyle(document.body).backgroundColor`, colour)
	}
	for _, event := range b.events {
		method := event.Get("method").Str
		if method == "Log.entryAdded" || method == "Runtime.exceptionThrown" ||
			method == "Network.requestWillBeSent" && !strings.HasSuffix(event.Get("params.request.url").Str, "/report.html") {
			t.Errorf("the page caused %s", event.Raw)
		}
	}
	b.want(`add(document.body, "script", "window.ran = true"), String(window.ran)`, "undefined") // the policy holds
}
