//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// cost is that of a whole process, its start included.
type cost struct{ cpu, wall, peakMiB float64 }

// coresBusy is empty for a program that had to be stopped, whose wall time is mostly waiting.
func (c cost) coresBusy() string {
	if c.wall == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", c.cpu/c.wall)
}

// measure runs a program. If it does not end by itself, finished says when to stop it.
func measure(finished func(pid int) error, program string, args ...string) (cost, error) {
	var output bytes.Buffer
	cmd := exec.Command(program, args...) //nolint:noctx // Ctrl-C reaches it too
	// grep stops at the first match if it writes to /dev/null.
	cmd.Stdout, cmd.Stderr = &output, &output
	began := time.Now()
	err := cmd.Start()
	if err == nil && finished != nil {
		err = finished(cmd.Process.Pid)
		if err == nil {
			err = cmd.Process.Signal(os.Interrupt)
		}
	}
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return cost{}, fmt.Errorf("%w\n%s", err, &output)
	}
	state := cmd.ProcessState
	c := cost{cpu: (state.UserTime() + state.SystemTime()).Seconds(), peakMiB: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
	if finished == nil {
		c.wall = time.Since(began).Seconds()
	}
	return c, nil
}

func convert(paths ...string) (cost, error) { return kubelag("convert --format proto", paths...) }

func kubelag(command string, paths ...string) (cost, error) {
	return measure(nil, "bin/kubelag", slices.Concat(strings.Fields(command), []string{"-o", os.DevNull}, paths)...)
}

// Each receiver's signals. Logs and metrics make kubelag's read facts, count every request and diagnose.
var (
	logs       = []string{"logs"}
	traces     = []string{"traces"}
	allSignals = []string{"traces", "logs", "metrics"}
)

// collect runs the collector until it has read the whole file and has gone idle.
func collect(receiver string, signals []string, options, path string) (cost, error) {
	info, err := os.Stat(path)
	if err != nil {
		return cost{}, err
	}
	var pipelines []string
	for _, signal := range signals {
		pipelines = append(pipelines, fmt.Sprintf("%s: {receivers: [%s], exporters: [nop]}", signal, receiver))
	}
	config := fmt.Sprintf(`yaml:{receivers: {%s: {include: [%q], start_at: beginning, %s}}, exporters: {nop: },
  service: {telemetry: {metrics: {level: none}}, pipelines: {%s}}}`, receiver, path, options, strings.Join(pipelines, ", "))
	return measure(func(pid int) error {
		for before := int64(-1); ; time.Sleep(300 * time.Millisecond) {
			read, ticks, err := progress(pid)
			if err != nil || read >= info.Size() && ticks-before <= 1 {
				return err
			}
			before = ticks
		}
	}, "bin/otelcol-kubelag", "--config", config)
}

// progress returns the bytes that a process has read, and its CPU time in ticks.
func progress(pid int) (read, ticks int64, err error) {
	io, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	if err != nil {
		return 0, 0, err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, 0, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if fields[0] == "Z" {
		return 1 << 62, 0, nil // it has failed, as Wait will say
	}
	var user, system int64
	_, err = fmt.Sscan(strings.Join([]string{strings.Fields(string(io))[1], fields[11], fields[12]}, " "), &read, &user, &system)
	return read, user + system, err
}
