// Package process runs servers as child processes on loopback, and stops them
// by process id.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	stopGrace    = 20 * time.Second
	readyTimeout = 2 * time.Minute
	logTailLines = 15
)

// Process is a running server.
type Process struct {
	// LogPath is the file that takes its standard output and error.
	LogPath string

	cmd     *exec.Cmd
	exited  chan struct{}
	exitErr error // set before exited is closed
}

// Start starts cmd, appending its output to logPath.
func Start(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = childAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{LogPath: logPath, cmd: cmd, exited: make(chan struct{})}
	go func() {
		p.exitErr = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// WaitReady calls probe until it succeeds. If the process exits or takes too
// long, it is killed, and the error ends with the last lines of its log.
func (p *Process) WaitReady(ctx context.Context, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := Poll(ctx, probe); err != nil {
		p.Kill()
		return fmt.Errorf("%s did not become ready (%s): %w\n%s", p.name(), p.cmd.ProcessState, err, p.LogTail())
	}
	return nil
}

// Freeze suspends the process for a while. It returns as soon as every thread
// has stopped.
func (p *Process) Freeze(length time.Duration) error {
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	_, err := syscall.Wait4(p.cmd.Process.Pid, nil, syscall.WUNTRACED, nil)
	time.AfterFunc(length, func() {
		_ = p.cmd.Process.Signal(syscall.SIGCONT) // fails only if the process has exited
	})
	return err
}

// Stop asks the process to end, and waits. It reports a process that had
// crashed, failed on its way out, or had to be killed. It may be called twice.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if the process has exited
	select {
	case <-p.exited:
	case <-time.After(stopGrace):
		p.Kill()
		return fmt.Errorf("%s was still running %s after SIGTERM\n%s", p.name(), stopGrace, p.LogTail())
	}
	if p.exitErr != nil && !endedBySIGTERM(p.exitErr) {
		return fmt.Errorf("%s: %w\n%s", p.name(), p.exitErr, p.LogTail())
	}
	return nil
}

// Kill ends the process as kill -9 does, and waits.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if the process has exited
	<-p.exited
}

// LogTail returns the last lines of the log.
func (p *Process) LogTail() string {
	log, err := os.ReadFile(p.LogPath)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
}

func (p *Process) name() string {
	return filepath.Base(p.cmd.Path)
}

func endedBySIGTERM(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return false
	}
	status, ok := exit.Sys().(syscall.WaitStatus)
	return ok && status.Signal() == syscall.SIGTERM
}
