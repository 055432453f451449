package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/chromium"
	"github.com/kubelag/kubelag/e2e/internal/firefox"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

// tab is what the tests do with either browser.
type tab interface {
	Open(ctx context.Context, url string) error
	Reload(ctx context.Context) error
	Read(ctx context.Context, script string) (string, error)
	Press(ctx context.Context, keys ...string) error
	Drag(ctx context.Context, from, to, y float64) error
	Resize(ctx context.Context, width, height int, scale float64) error
}

// viewer is a page of kubelag's, open in a browser. Its methods fail the test.
type viewer struct {
	tab
	t   *testing.T
	ctx context.Context
}

// openChromium also checks, at the test's end, that the pages logged nothing and asked only for themselves.
func openChromium(t *testing.T, pages ...string) tab {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not on PATH")
	}
	browser, err := chromium.Start(t.ArtifactDir())
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, browser.Stop())
		assert.Empty(t, browser.Console)
		assert.Subset(t, pages, browser.Requests)
	})
	opened, err := browser.Watch(patiently(t), "about:blank")
	require.NoError(t, err)
	return opened
}

func openFirefox(t *testing.T, _ ...string) tab {
	t.Helper()
	if firefox.Program() == "" {
		t.Skip("firefox-esr is not on PATH")
	}
	browser, err := firefox.Start(patiently(t), t.ArtifactDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, browser.Stop()) })
	return browser
}

// open loads a page afresh, in a wide window.
func (v viewer) open(url string) {
	v.t.Helper()
	v.do(v.Open(v.ctx, "about:blank"))
	v.do(v.Resize(v.ctx, 1400, 1000, 1))
	v.do(v.Open(v.ctx, url))
	v.shows("#count", "trace")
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

// run evaluates an expression for its effect.
func (v viewer) run(script string) {
	v.t.Helper()
	v.read("(" + script + `, "")`)
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (v viewer) text(selector string) string {
	v.t.Helper()
	return v.read(element(selector) + ".textContent")
}

// until waits for a JavaScript expression to give a text that has a part.
func (v viewer) until(script, part string) {
	v.t.Helper()
	v.do(process.Poll(v.ctx, func(ctx context.Context) error {
		text, err := v.Read(ctx, "String("+script+")")
		if err == nil && !strings.Contains(text, part) {
			err = fmt.Errorf("%s is %q, without %q", script, text, part)
		}
		return err
	}))
}

func (v viewer) shows(selector, text string) {
	v.t.Helper()
	v.until(element(selector)+".textContent", text)
}

func (v viewer) click(selector string) {
	v.t.Helper()
	v.until(element(selector)+".click() ?? true", "true")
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

// drag drags across the middle of an element, between two shares of its width.
func (v viewer) drag(selector string, from, to float64) {
	v.t.Helper()
	v.run(element(selector) + `.scrollIntoView({ block: "center" })`)
	var left, width, middle float64
	_, err := fmt.Sscan(v.read(`((box) => [box.x, box.width, box.y + box.height / 2].join(" "))(`+element(selector)+".getBoundingClientRect())"), &left, &width, &middle)
	v.do(err)
	v.do(v.Drag(v.ctx, left+from*width, left+to*width, middle))
}

// texts gives the text of each element that a selector matches.
func (v viewer) texts(selector string) []string {
	v.t.Helper()
	return strings.Split(v.read(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((node) => node.textContent).join("\n")`, selector)), "\n")
}

// column gives the texts in one column of the rows that are in sight.
func (v viewer) column(n int) []string {
	v.t.Helper()
	return v.texts(fmt.Sprintf("#rows .row > :nth-child(%d)", n))
}

func (v viewer) waitUntilInSight(selector string) {
	v.t.Helper()
	v.until(`((box) => box.top >= 0 && box.bottom <= innerHeight)(`+element(selector)+".getBoundingClientRect())", "true")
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
	return writePage(t, "view", path)
}

// writePage runs a command that writes a page, and returns its address.
func writePage(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	kubelag(t, append(args, "-o", path)...)
	return "file://" + path
}
