package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/chromium"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// viewer is the page of `kubelag view`, open in Chromium. Its methods fail the test.
type viewer struct {
	chromium.Tab
	t   *testing.T
	ctx context.Context
}

// openViewer also checks, at the test's end, that the page logged nothing and asked only for itself.
func openViewer(t *testing.T, url string) viewer {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not on PATH")
	}
	browser, err := chromium.Start(t.ArtifactDir())
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, browser.Stop())
		assert.Empty(t, browser.Console)
		assert.Equal(t, []string{url}, browser.Requests)
	})
	v := viewer{t: t, ctx: patiently(t)}
	v.Tab, err = browser.Watch(v.ctx, url)
	require.NoError(t, err)
	v.shows("#count", "trace")
	return v
}

func (v viewer) do(err error) {
	v.t.Helper()
	require.NoError(v.t, err)
}

func (v viewer) read(script string) string {
	v.t.Helper()
	text, err := v.Read(v.ctx, script)
	v.do(err)
	return text
}

func (v viewer) shows(selector, text string) {
	v.t.Helper()
	if err := v.WaitUntil(v.ctx, fmt.Sprintf("document.querySelector(%q).textContent.includes(%q)", selector, text)); err != nil {
		v.t.Fatal(err)
	}
}

func (v viewer) press(keys ...string) {
	v.t.Helper()
	v.do(v.Press(v.ctx, keys...))
}

func (v viewer) search(text string) {
	v.t.Helper()
	v.press("/")
	v.press(strings.Split(text, "")...)
}

// column gives the texts in one column of the rows that are in sight.
func (v viewer) column(n int) []string {
	v.t.Helper()
	return strings.Split(v.read(fmt.Sprintf(`[...document.querySelectorAll("#rows .row > :nth-child(%d)")].map((cell) => cell.textContent).join("\n")`, n)), "\n")
}

func serveView(t *testing.T, logs ...string) (url string) {
	t.Helper()
	program, err := checkout.Program("kubelag")
	require.NoError(t, err)
	server, err := process.Start(exec.Command(program, append([]string{"view", "--no-browser"}, logs...)...), filepath.Join(t.ArtifactDir(), "view.log"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	require.NoError(t, server.WaitReady(t.Context(), func(ctx context.Context) error {
		_, address, _ := strings.Cut(server.LogTail(), "http://")
		address, _, _ = strings.Cut(address, "\n")
		url = "http://" + address
		return process.Answers(url)(ctx)
	}))
	return url
}

// writeView makes a page of one log, and returns its address.
func writeView(t *testing.T, log string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "audit.log")
	require.NoError(t, os.WriteFile(path, []byte(log), 0o600))
	kubelag(t, "view", "-o", path+".html", path)
	return "file://" + path + ".html"
}

func TestViewLeadsFromTheDiagnosisToATrace(t *testing.T) {
	t.Parallel()
	v := openViewer(t, serveView(t, checkout.ExampleLogs()...))
	v.shows("#summary", "2 incidents on 2026-12-25")
	v.shows("#diagnosis", "etcd-disk: etcd-0")
	all := v.read(`$("count").textContent`)

	// The second incident, from 05:39:44 on, is in the right half of the plot.
	v.do(v.Drag(v.ctx, "#plot", 0.7, 0.98))
	v.shows("#count", " of "+all)
	for _, start := range v.column(1) {
		assert.Greater(t, start, "05:39:43")
	}
	v.press("Escape")
	assert.Equal(t, all, v.read(`$("count").textContent`))
	v.press("+", "ArrowLeft", "ArrowLeft")
	v.shows("#count", " of "+all)
	for _, start := range v.column(1) {
		assert.Less(t, start, "05:39:43")
	}
	v.do(v.Click(v.ctx, "#reset"))

	v.do(v.Click(v.ctx, "#sort-start"))
	assert.IsNonDecreasing(t, v.column(1))
	v.do(v.Click(v.ctx, "#sort-length"))

	v.search("create secrets")
	for _, name := range v.column(3) {
		assert.Contains(t, name, "create secrets")
	}
	v.press(" ", "6", "6", "0", "4", "7", "1")
	assert.Equal(t, "1 of "+all, v.read(`$("count").textContent`))
	v.press("Enter")
	v.shows("#trace", "audit id 66047106-d01e-4808-8eae-2cfd828d73df")
	assert.Contains(t, v.read("location.hash"), "#66047106d01e48088eae2cfd828d73df")

	v.press("Enter", "End")
	for range 20 {
		if v.read(`document.querySelector("#details h2").textContent`) != "transaction" {
			v.press("ArrowUp")
		}
	}
	v.shows("#details", "Inferred from ")
	v.shows("#details", "etcd.log:")
	v.do(v.Click(v.ctx, "#details a"))
	v.shows("#trace > h2", "slow fdatasync")

	v.read(`history.back(), ""`)
	v.shows("#trace > h2", "create secrets")
	v.do(v.Click(v.ctx, `#diagnosis [title*="fdatasync took 1.30 s"] a`))
	v.shows("#spans", "slow fdatasync")

	// An audit id is an address too, dashes and all.
	v.read(`location.hash = "33f2dd0a-de94-44ef-ae53-d82020cfa79c"`)
	v.shows("#trace > h2", "patch configmaps")

	backgrounds := map[string]string{}
	for _, scheme := range []string{"light", "dark"} {
		v.do(v.Prefer(v.ctx, scheme))
		backgrounds[scheme] = v.read("getComputedStyle(document.body).backgroundColor")
	}
	assert.NotEqual(t, backgrounds["light"], backgrounds["dark"])
}

// slowGet is an audit event. Its texts are put into JSON as they are.
func slowGet(id, name, userAgent string, start time.Time, length time.Duration) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%s","stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/pods/%s",`+
		`"verb":"get","userAgent":"%s","responseStatus":{"code":200},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		id, name, userAgent, start.Format(time.RFC3339Nano), start.Add(length).Format(time.RFC3339Nano))
}

var viewNoon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func TestViewShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 3 {
		log.WriteString(slowGet(fmt.Sprint("</script><i>", i), "%3Cimg%20src=x%20onerror=alert(1)%3E", `<b>\u001b[31m\u202e`, viewNoon, time.Second))
	}
	v := openViewer(t, writeView(t, log.String()))
	v.shows("#diagnosis", "<b>\ufffd[31m\ufffd")
	v.shows("#rows", "<img src=x onerror=alert(1)>")
	v.shows("#details", "</script><i>")
	assert.Equal(t, "0", v.read(`String(document.querySelectorAll("b, i, img").length)`))
}

func TestViewOfTooManyTracesKeepsTheSlowestAndSaysSo(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 50_010 {
		log.WriteString(slowGet(fmt.Sprint("id-", i), fmt.Sprintf("web-%05d", i), "kubelet", viewNoon.Add(time.Duration(i)*time.Second), time.Second+time.Duration(i)*time.Millisecond))
	}
	v := openViewer(t, writeView(t, log.String()))
	v.shows("#summary", "50,010 slow or failed requests")
	v.shows("#notes", "holds the 50,000 slowest traces, and leaves out 10 quicker ones")
	v.shows("#trace > h2", "web-50009")
	assert.Less(t, len(v.column(1)), 100, "only the rows in sight are elements")

	v.search("pods")
	v.press("Enter")
	v.press("End")
	v.shows("#trace > h2", "web-00010")
	v.press("ArrowUp")
	v.shows("#trace > h2", "web-00011")
}
