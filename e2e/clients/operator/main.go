// Operator is a controller-runtime operator for the end-to-end tests. It creates
// ConfigMaps that each list the outcomes of their reconciles, plays them out with
// two controllers, and exits. It logs to standard error, and writes its own
// account of each reconcile to standard output, as JSON lines.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const workers = 4

var (
	controllers = []string{"paint", "polish"}
	// Each plan ends in a step that is not retried.
	plans = [][]string{
		{succeed},
		{giveUp},
		{fail, fail, fail, succeed},
		{requeue, requeue, succeed},
		{crash, succeed},
		{requeue, fail, crash, giveUp},
	}
)

func main() {
	encoding := flag.String("encoding", "zap-json", "zap-json, zap-console, klog-text, klog-json or klogr")
	verbosity := flag.Int("verbosity", 0, "5 adds the framework's start and end lines")
	namespace := flag.String("namespace", "operator", "the namespace to create and work in")
	busy := flag.Bool("busy", false, "in place of the plans, make many requests until stopped")
	flag.Parse()
	if err := setLogger(*encoding, *verbosity); err != nil {
		log.Fatal(err)
	}
	work := run
	if *busy {
		work = runBusy
	}
	if err := work(*namespace); err != nil {
		log.Fatal(err)
	}
}

func run(namespace string) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	cluster.QPS, cluster.Burst = 10, 1 // so that the workers wait for client-go's rate limiter
	mgr, err := manager.New(cluster, manager.Options{
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Metrics: metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	if err := mgr.GetClient().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); err != nil {
		return err
	}
	for i, plan := range plans {
		err := mgr.GetClient().Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("widget-", i)},
			Data:       map[string]string{planKey: strings.Join(plan, " ")},
		})
		if err != nil {
			return err
		}
	}

	var unfinished sync.WaitGroup
	for _, name := range controllers {
		unfinished.Add(len(plans))
		err := builder.ControllerManagedBy(mgr).Named(name).For(&corev1.ConfigMap{}).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			Complete(&reconciler{name: name, api: mgr.GetAPIReader(), finished: unfinished.Done, attempts: map[string]int{}})
		if err != nil {
			return err
		}
	}
	go func() {
		unfinished.Wait()
		cancel()
	}()
	return mgr.Start(ctx)
}
