package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/kubelag/kubelag/e2e/internal/process"
)

// Syncing is the etcd flag that SlowSync needs.
const Syncing = "--unsafe-no-fsync=false"

// ErrNoTracer means that strace is not installed, or may not attach to a process here.
var ErrNoTracer = errors.New("strace cannot be used")

// SlowSync has strace hold each fdatasync of the serving member, and returns once etcd has logged a slow one.
func (c *Cluster) SlowSync(ctx context.Context) error {
	// etcd logs a sync from 1 s on.
	const delay = "inject=fdatasync:delay_exit=1500000"
	member := c.etcd.serving
	cmd := exec.Command("strace", "-f", "-qq", "-p", strconv.Itoa(member.PID()), "-e", "trace=fdatasync", "-e", delay)
	tracer, err := process.Start(cmd, filepath.Join(filepath.Dir(member.LogPath), "strace.log"))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoTracer, err)
	}
	err = tracer.WaitReady(ctx, func(context.Context) error {
		log, err := os.ReadFile(member.LogPath)
		if err == nil && !bytes.Contains(log, []byte("slow fdatasync")) {
			return errors.New("etcd has logged no slow sync")
		}
		return err
	})
	switch {
	case err != nil && cmd.ProcessState.Exited():
		return fmt.Errorf("%w: %w", ErrNoTracer, err)
	case err != nil:
		return err
	}
	return tracer.Stop()
}
