//go:build linux

// Command bench measures kubelag beside the stock file_log receiver and grep,
// and prints the tables in docs/performance.md. Run it with "make bench".
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
)

var (
	megabytes = flag.Int("mb", 200, "size of each log")
	runs      = flag.Int("runs", 3, "runs of each reader, of which the median counts")
	scale     = flag.Bool("scale", true, "also compare 0.7 and 7 times that much of all three logs")
	keep      = flag.String("keep", "", "write the logs to this folder, and leave them there")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	dir := *keep
	if dir == "" {
		if dir, err = os.MkdirTemp("", "kubelag-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	fmt.Println("| Log | Reader | CPU s | MB a CPU s | Peak MiB | Against the peer |\n| --- | --- | --- | --- | --- | --- |")
	for _, in := range inputs {
		if err := compare(dir, in); err != nil {
			return err
		}
	}
	if !*scale {
		return nil
	}
	fmt.Println("\n| All three logs | CPU s | Wall s | Peak MiB |\n| --- | --- | --- | --- |")
	for _, size := range []int{*megabytes * 7 / 10, *megabytes * 7} {
		paths, err := writeCluster(dir, size*1e6)
		if err != nil {
			return err
		}
		c, err := convert(paths...)
		if err != nil {
			return err
		}
		fmt.Printf("| %d MB | %.2f | %.2f | %.0f |\n", size, c.cpu, c.wall, c.peakMiB)
	}
	return nil
}

// compare lets the readers take turns, so that a busy spell hits them all.
func compare(dir string, in input) error {
	path, err := in.write(dir, *megabytes*1e6)
	if err != nil {
		return err
	}
	readers := []struct {
		name string
		read func() (cost, error)
	}{
		{"`file_log` with operators", func() (cost, error) { return collect("file_log", "operators: "+in.operators, path) }},
		{"`kubelag convert`", func() (cost, error) { return convert(path) }},
		{"`kubelag` receiver", func() (cost, error) { return collect("kubelag", "", path) }},
		{"`grep -c`", func() (cost, error) { return measure(nil, "grep", "-c", in.pattern, path) }},
	}
	costs := make([][]cost, len(readers))
	for range *runs {
		for i, reader := range readers {
			c, err := reader.read()
			if err != nil {
				return fmt.Errorf("%s on %s: %w", reader.name, path, err)
			}
			costs[i] = append(costs[i], c)
		}
	}
	for i, reader := range readers {
		c := median(costs[i])
		fmt.Printf("| %s | %s | %.2f | %.0f | %.0f | %.1f× |\n", in.title, reader.name, c.cpu, float64(*megabytes)/c.cpu, c.peakMiB, median(costs[0]).cpu/c.cpu)
	}
	return nil
}

func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	return costs[len(costs)/2]
}
