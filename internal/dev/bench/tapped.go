//go:build linux

package main

import (
	"context"
	"fmt"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/cli/gcpace"
	"github.com/kubelag/kubelag/internal/model/fact"
	"github.com/kubelag/kubelag/internal/model/tap"
	"github.com/kubelag/kubelag/internal/model/traffic"
)

// convertTapped is convert, which also reads every fact and counts every
// request. No command does just that: those that read them go on to diagnose.
func convertTapped(path string) error {
	gcpace.Start()
	var facts, requests int
	err := convertHere(context.Background(), path, &tap.Tap{
		Fact:    func(fact.Fact) { facts++ },
		Request: func(*traffic.Request) { requests++ },
	})
	fmt.Printf("%d facts, %d requests\n", facts, requests)
	return err
}

// convertHere makes a log's protobuf in this process, and drops it.
func convertHere(ctx context.Context, path string, t *tap.Tap) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	batch, err := converter.NewBatch(converter.Settings{Tap: t})
	if err != nil {
		return err
	}
	defer batch.Close()
	if err := batch.Read(ctx, converter.Source{Path: path}, file); err != nil {
		return err
	}
	for _, err := range batch.Marshaled(ctx, &ptrace.ProtoMarshaler{}) {
		if err != nil {
			return err
		}
	}
	return nil
}
