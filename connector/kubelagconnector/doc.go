//go:generate mdatagen metadata.yaml

// Package kubelagconnector makes traces of a Kubernetes control plane's slow
// requests, events of its incidents and metrics of its traffic, from the logs
// that any receiver brings.
//
// Each cluster has its own join, its own limit on memory and its own goroutine.
// With storage, logs are written there before they are acknowledged, and survive
// a crash. Without it, a clean shutdown delivers what is held, and a crash loses it.
package kubelagconnector
