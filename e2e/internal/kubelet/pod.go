package kubelet

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

const (
	namespace = "kube-system"
	// auditFolder is below /var/log.
	auditFolder = "kubernetes/audit"

	// pollInterval is how late a line may be stamped, and then how late it may be streamed.
	pollInterval = 10 * time.Millisecond
)

// Pod is a static pod of kubeadm, with one container that is named after its component.
type Pod struct {
	// Name is the component's name and the node's.
	Name string

	kubelet   *Kubelet
	component string
	audits    bool
	// hash is the pod's UID on the node. Its mirror in the apiserver has another.
	hash string

	hangs     atomic.Bool
	followers atomic.Int32

	// starts has the time at which each container started. The last one is running.
	mu     sync.Mutex
	starts []time.Time

	stop func() error
}

// Container is a real server, as a node sees it.
type Container struct {
	// Component is kubeadm's name for it, such as etcd.
	Component string
	// Output is the file that takes what it prints.
	Output string
	// AuditLog, if it writes one, appears in the node's /var/log.
	AuditLog string
}

// Run registers a pod whose log is whatever the container has printed, and goes on to print.
func (k *Kubelet) Run(ctx context.Context, c Container) (*Pod, error) {
	name := c.Component + "-" + k.node
	hash := sha256.Sum256([]byte(name))
	p := &Pod{Name: name, kubelet: k, component: c.Component, audits: c.AuditLog != "", hash: fmt.Sprintf("%x", hash[:16])}
	if p.audits {
		if err := k.linkAuditLog(c.AuditLog); err != nil {
			return nil, err
		}
	}
	if err := p.startContainer(); err != nil {
		return nil, err
	}
	source, err := os.Open(c.Output)
	if err != nil {
		return nil, err
	}
	stopped, copied := make(chan struct{}), make(chan error)
	go func() { copied <- p.copyOutput(source, stopped) }()
	p.stop = func() error {
		close(stopped)
		return errors.Join(<-copied, source.Close())
	}

	k.mu.Lock()
	k.pods[name] = p
	k.mu.Unlock()
	return p, p.register(ctx)
}

func (k *Kubelet) linkAuditLog(file string) error {
	folder := filepath.Join(k.varLog, auditFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return os.Symlink(file, filepath.Join(folder, "audit.log"))
}

// Restart makes the log so far the previous container's. The real server runs on.
func (p *Pod) Restart(ctx context.Context) error {
	if err := p.startContainer(); err != nil {
		return err
	}
	return p.reportStatus(ctx)
}

// SetHanging says whether requests for the pod's log get no answer.
func (p *Pod) SetHanging(hangs bool) {
	p.hangs.Store(hangs)
}

// Followers returns the number of open streams that follow the pod's log.
func (p *Pod) Followers() int {
	return int(p.followers.Load())
}

func (p *Pod) startContainer() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	path := p.logPath(len(p.starts))
	p.starts = append(p.starts, time.Now())
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

func (p *Pod) restarts() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.starts) - 1
}

func (p *Pod) logPath(restarts int) string {
	return filepath.Join(p.kubelet.varLog, "pods", namespace+"_"+p.Name+"_"+p.hash, p.component, fmt.Sprintf("%d.log", restarts))
}

// copyOutput does the container runtime's part, until stopped is closed.
func (p *Pod) copyOutput(source io.Reader, stopped <-chan struct{}) error {
	lines := wholeLines{source: source}
	for {
		printed, err := lines.next()
		if err != nil {
			return err
		}
		if err := p.appendToLog(printed); err != nil {
			return err
		}
		select {
		case <-stopped:
			return nil
		case <-time.After(pollInterval):
		}
	}
}

// appendToLog writes lines in the CRI format, each with the time at which it was seen.
func (p *Pod) appendToLog(printed []byte) error {
	if len(printed) == 0 {
		return nil
	}
	var stamped []byte
	for line := range bytes.Lines(printed) {
		stamped = fmt.Appendf(stamped, "%s stderr F %s", time.Now().UTC().Format(time.RFC3339Nano), line)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	log, err := os.OpenFile(p.logPath(len(p.starts)-1), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = log.Write(stamped)
	return errors.Join(err, log.Close())
}

// wholeLines reads a file that grows, and holds back a line until it has ended.
type wholeLines struct {
	source  io.Reader
	unended []byte
}

func (w *wholeLines) next() ([]byte, error) {
	read, err := io.ReadAll(w.source)
	read = append(w.unended, read...)
	end := bytes.LastIndexByte(read, '\n') + 1
	w.unended = bytes.Clone(read[end:])
	return read[:end], err
}
