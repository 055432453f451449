package cluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/kubelag/kubelag/e2e/internal/checkout"
	"github.com/kubelag/kubelag/e2e/internal/process"
)

const (
	databaseFile = "state.db"
	// kine's default has _txlock=immediate. A write then waits for the lock in
	// BEGIN, which kine does not time, and nothing is logged. Here the INSERT waits.
	databaseURL = "sqlite://" + databaseFile + "?_journal_mode=WAL&_busy_timeout=30000&_synchronous=NORMAL&_txlock=deferred"
)

// OnKine is a control plane that has kine and SQLite in etcd's place, as k3s does.
type OnKine struct {
	*APIServer

	kine *process.Process
	dir  string
}

// StartOnKine starts kine and the apiserver, with their data and logs in dir,
// and waits until they are ready.
func StartOnKine(ctx context.Context, dir string, settings Settings) (*OnKine, error) {
	program, err := checkout.Program("kine")
	if err != nil {
		return nil, err
	}
	addresses, err := process.FreeAddresses(1)
	if err != nil {
		return nil, err
	}
	address := addresses[0]
	cmd := exec.Command(program, "--endpoint="+databaseURL, "--listen-address="+address, "--metrics-bind-address=0")
	cmd.Dir = dir
	kine, err := process.Start(cmd, filepath.Join(dir, "kine.log"))
	if err != nil {
		return nil, err
	}
	err = kine.WaitReady(ctx, func(context.Context) error {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
	if err != nil {
		return nil, err
	}
	apiserver, err := startAPIServer(ctx, dir, "http://"+address, settings)
	if err != nil {
		kine.Kill()
		return nil, err
	}
	return &OnKine{APIServer: apiserver, kine: kine, dir: dir}, nil
}

// LockDatabase has sqlite3 hold the database's write lock for length, and
// returns as soon as it has the lock. kine logs a statement from 1 s.
func (c *OnKine) LockDatabase(ctx context.Context, length time.Duration) error {
	program, err := checkout.Program("sqlite3")
	if err != nil {
		return err
	}
	const lockedFile = "locked"
	cmd := exec.Command(program, "-bail", databaseFile, ".timeout 10000", "BEGIN IMMEDIATE",
		".shell touch "+lockedFile, fmt.Sprintf(".shell sleep %f", length.Seconds()), ".shell rm "+lockedFile)
	cmd.Dir = c.dir
	holder, err := process.Start(cmd, filepath.Join(c.dir, "sqlite3.log"))
	if err != nil {
		return err
	}
	return holder.WaitReady(ctx, func(context.Context) error {
		_, err := os.Stat(filepath.Join(c.dir, lockedFile))
		return err
	})
}

// Logs returns the paths of the apiserver's log, kine's, and the audit log if there is one.
func (c *OnKine) Logs() []string {
	return c.logsWith(c.kine)
}

// Stop stops the apiserver, so that its logs are complete, and then kine.
func (c *OnKine) Stop() error {
	defer c.kine.Kill()
	return c.process.Stop()
}
