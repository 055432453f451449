package converter

import (
	"cmp"
	"path"
	"strings"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/internal/model/kube"
)

// names reports whether the filter asks for an object by its name.
func (f *Filter) names(facts *join.Facts) bool {
	return kube.IsNamed(f.Names, facts.Namespace, cmp.Or(facts.Name, facts.Target.Name))
}

// bareNames are the Names less their namespaces, as a line has them.
func (f *Filter) bareNames() (names []string) {
	for _, name := range f.Names {
		names = append(names, path.Base(name))
	}
	return names
}

// admitsKind holds a reconcile's kind against the Resources. A kind that is not logged may be any.
func (f *Filter) admitsKind(kind string) bool {
	singular := strings.ToLower(kind)
	return kind == "" || anyOf(f.Resources, func(name string) bool {
		name, _, _ = strings.Cut(name, "/")
		name, _, _ = strings.Cut(name, ".")
		is := func(plural string) bool { return kube.Target{Resource: plural}.Is(name) }
		return is(singular+"s") || is(singular+"es") || is(strings.TrimSuffix(singular, "y")+"ies") || is(singular)
	})
}
