package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubelag/kubelag/auditid"
)

// This file is the work on which the tie of requests to reconciles is scored. It has what
// makes that hard: two controllers that wake for one object, an object that all of them
// read, requests of the operator that no reconcile makes, and another client's writes.

const (
	widgets = 12
	// Every polishedEvery-th widget has both controllers.
	polishedEvery = 4
	colourKey     = "colour"
	palette       = "palette"
)

// runBusy works until it is told to stop.
func runBusy(namespace string) error {
	ctx := signals.SetupSignalHandler()
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	asEditor := rest.CopyConfig(cluster)
	asEditor.UserAgent = "editor/v1"
	editor, err := client.New(asEditor, client.Options{})
	if err != nil {
		return err
	}
	if err := createWidgets(ctx, editor, namespace); err != nil {
		return err
	}

	cluster.Wrap(auditid.Reconciles(controller.ReconcileIDFromContext))
	mgr, err := manager.New(cluster, manager.Options{
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Metrics: metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	for _, name := range controllers {
		isMine := predicate.NewPredicateFuncs(func(o client.Object) bool { return o.GetLabels()[name] != "" })
		err := builder.ControllerManagedBy(mgr).Named(name).For(&corev1.ConfigMap{}, builder.WithPredicates(isMine)).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			Complete(&painter{name: name, api: mgr.GetAPIReader(), writer: mgr.GetClient()})
		if err != nil {
			return err
		}
	}
	go keepPatching(ctx, editor, 120*time.Millisecond, func() client.Object {
		return &corev1.ConfigMap{ObjectMeta: named(namespace, fmt.Sprint("widget-", rand.N(widgets)))}
	})
	go keepPatching(ctx, mgr.GetClient(), 300*time.Millisecond, func() client.Object {
		return &corev1.Secret{ObjectMeta: named(namespace, palette)}
	})
	return mgr.Start(ctx)
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func createWidgets(ctx context.Context, c client.Client, namespace string) error {
	objects := []client.Object{&corev1.Namespace{ObjectMeta: named("", namespace)}, &corev1.Secret{ObjectMeta: named(namespace, palette)}}
	for i := range widgets {
		widget := &corev1.ConfigMap{ObjectMeta: named(namespace, fmt.Sprint("widget-", i))}
		widget.Labels = map[string]string{"paint": "yes"}
		if i%polishedEvery == 0 {
			widget.Labels["polish"] = "yes"
		}
		objects = append(objects, widget)
		for name := range widget.Labels {
			objects = append(objects, &corev1.Secret{ObjectMeta: named(namespace, widget.Name+"-"+name)})
		}
	}
	for _, object := range objects {
		if err := c.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func setColour(colour string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, colourKey, colour))
}

func keepPatching(ctx context.Context, c client.Client, pause time.Duration, next func() client.Object) {
	for n := 0; ctx.Err() == nil; n++ {
		_ = c.Patch(ctx, next(), setColour(fmt.Sprint(n))) // the next one does as well
		time.Sleep(rand.N(2 * pause))
	}
}

// painter copies a widget's colour to a Secret, and notes on the widget that it has.
type painter struct {
	name   string
	api    client.Reader
	writer client.Writer
}

func (p *painter) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	logger := log.FromContext(ctx)
	logger.Info("Fetching the widget")
	var widget corev1.ConfigMap
	if err := p.api.Get(ctx, request.NamespacedName, &widget); err != nil {
		return reconcile.Result{}, err
	}
	colour := widget.Annotations[colourKey]
	if widget.Annotations[p.name] != colour {
		logger.Info("Painting", colourKey, colour)
		if err := p.paint(ctx, &widget, colour); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{RequeueAfter: time.Second}, nil
}

func (p *painter) paint(ctx context.Context, widget *corev1.ConfigMap, colour string) error {
	if err := p.api.Get(ctx, client.ObjectKey{Namespace: widget.Namespace, Name: palette}, &corev1.Secret{}); err != nil {
		return err
	}
	if err := p.writer.Patch(ctx, &corev1.Secret{ObjectMeta: named(widget.Namespace, widget.Name+"-"+p.name)}, setColour(colour)); err != nil {
		return err
	}
	time.Sleep(rand.N(200 * time.Millisecond)) // work outside the cluster, so that the workers overlap
	if rand.N(3) == 0 {
		return errors.New("the paint did not dry")
	}
	widget.Annotations[p.name] = colour
	return p.writer.Update(ctx, widget) // it conflicts if the editor or the other controller came first
}
