// Package nodelogs writes and rotates log files as a control-plane node does.
package nodelogs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/kubelag/kubelag/e2e/internal/capture"
)

// Layout says where the logs go, and in what wrapper.
type Layout int

const (
	// Kubeadm is a node's /var/log: CRI lines under pods/, and the audit log.
	Kubeadm Layout = iota
	// Plain is one folder of bare logs, each named *.log.
	Plain
)

// Folder is a node's logs. It is safe for concurrent use.
type Folder struct {
	Dir    string
	Layout Layout

	mu sync.Mutex
	// written are the files that have had a line since the last rotation.
	written   map[string]bool
	rotations int
}

// Write appends a line to its log.
func (f *Folder) Write(line capture.Line) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	path, text := f.place(line)
	if !f.written[path] {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if f.written == nil {
			f.written = map[string]bool{}
		}
		f.written[path] = true
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text + "\n")
	return errors.Join(err, file.Close())
}

// WriteAll appends the lines at once.
func (f *Folder) WriteAll(lines []capture.Line) error {
	for _, line := range lines {
		if err := f.Write(line); err != nil {
			return err
		}
	}
	return nil
}

const podUID = "3c1f0a6e5b7d49c2a8e4f6071d92b5aa"

func (f *Folder) place(line capture.Line) (path, text string) {
	switch {
	case f.Layout == Plain:
		return filepath.Join(f.Dir, line.Log+".log"), line.Text
	case line.Log == "audit":
		return filepath.Join(f.Dir, "kubernetes/audit/audit.log"), line.Text
	}
	container, node := "kube-apiserver", "cp"
	if member, isEtcd := strings.CutPrefix(line.Log, "etcd"); isEtcd {
		container = "etcd"
		node += member
	}
	pod := "kube-system_" + container + "-" + node + "_" + podUID
	return filepath.Join(f.Dir, "pods", pod, container, "0.log"), line.Time.Format(time.RFC3339Nano) + " stderr F " + line.Text
}
