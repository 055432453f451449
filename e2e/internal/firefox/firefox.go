// Package firefox drives a headless Firefox that looks up no names, over its Marionette protocol on loopback.
package firefox

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/kubelag/kubelag/e2e/internal/process"
)

// Program returns the Firefox on PATH, or "".
func Program() string {
	esr, _ := exec.LookPath("firefox-esr")
	plain, _ := exec.LookPath("firefox")
	return cmp.Or(esr, plain)
}

// Browser is a running Firefox with one tab. It is not safe for concurrent use.
type Browser struct {
	process *process.Process
	conn    net.Conn
	reader  *bufio.Reader
	calls   int
}

const preferences = `user_pref("marionette.port", %s);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.trr.mode", 5);
`

// Start starts Firefox, with its profile and log in dir.
func Start(ctx context.Context, dir string) (*Browser, error) {
	addresses, err := process.FreeAddresses(1)
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(addresses[0])
	profile := filepath.Join(dir, "firefox")
	err = errors.Join(os.MkdirAll(profile, 0o700), os.WriteFile(filepath.Join(profile, "user.js"), fmt.Appendf(nil, preferences, port), 0o600))
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(Program(), "--headless", "--marionette", "--no-remote", "--profile", profile, "--width=1400", "--height=1000")
	cmd.Env = append(cmd.Environ(), "HOME="+profile)
	b := &Browser{}
	b.process, err = process.Start(cmd, filepath.Join(dir, "firefox.log"))
	if err != nil {
		return nil, err
	}
	err = b.process.WaitReady(ctx, func(ctx context.Context) (err error) {
		b.conn, err = new(net.Dialer).DialContext(ctx, "tcp", addresses[0])
		return err
	})
	if err != nil {
		return nil, err
	}
	b.reader = bufio.NewReader(b.conn)
	if _, err = b.read(); err == nil { // its greeting
		_, err = b.call(ctx, "WebDriver:NewSession", params{})
	}
	if err != nil {
		b.process.Kill()
	}
	return b, err
}

// Stop asks the browser to quit, and waits.
func (b *Browser) Stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_, _ = b.call(ctx, "Marionette:Quit", params{}) // it may exit before it answers
	_, _ = io.Copy(io.Discard, b.reader)            // until its end of the connection closes
	return errors.Join(b.process.Stop(), b.conn.Close())
}

// Open loads a page.
func (b *Browser) Open(ctx context.Context, url string) error {
	_, err := b.call(ctx, "WebDriver:Navigate", params{URL: url})
	return err
}

// Reload loads the page again.
func (b *Browser) Reload(ctx context.Context) error {
	_, err := b.call(ctx, "WebDriver:Refresh", params{})
	return err
}

// Read evaluates a JavaScript expression that gives a string.
func (b *Browser) Read(ctx context.Context, script string) (string, error) {
	answer, err := b.call(ctx, "WebDriver:ExecuteScript", params{Script: "return (" + script + ")", Args: []string{}})
	var result struct{ Value string }
	if err == nil {
		err = json.Unmarshal(answer, &result)
	}
	return result.Value, err
}

// Resize sets the size of the window, which is at least 500 pixels wide. The scale stays 1.
func (b *Browser) Resize(ctx context.Context, width, height int, _ float64) error {
	_, err := b.call(ctx, "WebDriver:SetWindowRect", params{Width: width, Height: height})
	return err
}

// params holds the fields of every command that is used.
type params struct {
	URL     string   `json:"url,omitempty"`
	Script  string   `json:"script,omitempty"`
	Args    []string `json:"args,omitzero"`
	Width   int      `json:"width,omitempty"`
	Height  int      `json:"height,omitempty"`
	Actions []device `json:"actions,omitempty"`
}

// call sends [0, id, command, params], and reads [1, id, error, result]. Each follows its length and a colon.
func (b *Browser) call(ctx context.Context, command string, p params) (json.RawMessage, error) {
	b.calls++
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	if err := b.conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	message := fmt.Sprintf("[0,%d,%q,%s]", b.calls, command, encoded)
	if _, err := fmt.Fprintf(b.conn, "%d:%s", len(message), message); err != nil {
		return nil, err
	}
	text, err := b.read()
	var answer [4]json.RawMessage
	if err == nil {
		err = json.Unmarshal(text, &answer)
	}
	if err == nil && string(answer[2]) != "null" {
		err = fmt.Errorf("%s: %s", command, answer[2])
	}
	return answer[3], err
}

func (b *Browser) read() ([]byte, error) {
	var length int
	if _, err := fmt.Fscanf(b.reader, "%d:", &length); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, b.process.LogTail())
	}
	message := make([]byte, length)
	_, err := io.ReadFull(b.reader, message)
	return message, err
}
