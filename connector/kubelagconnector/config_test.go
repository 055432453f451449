package kubelagconnector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kubelag/kubelag/connector/kubelagconnector/internal/metadata"
)

func loadConfig(t *testing.T, name string) *Config {
	all, err := confmaptest.LoadConf("testdata/config.yaml")
	require.NoError(t, err)
	section, err := all.Sub(name)
	require.NoError(t, err)
	config := createDefaultConfig().(*Config)
	require.NoError(t, section.Unmarshal(config))
	return config
}

func TestConfig(t *testing.T) {
	config := loadConfig(t, "kubelag")
	require.NoError(t, config.Validate())
	assert.Equal(t, []string{"cloud.account.id", "k8s.cluster.name"}, config.ClusterAttributes)
	assert.Equal(t, 20*time.Second, config.Conversion.Window)

	err := loadConfig(t, "kubelag/wrong").Validate()
	require.ErrorContains(t, err, "max_clusters")
	assert.ErrorContains(t, err, "timezone")
}

func TestDoubtfulOptionsAreWarnedOfAtStart(t *testing.T) {
	core, logged := observer.New(zap.WarnLevel)
	set := connectortest.NewNopSettings(metadata.Type)
	set.Logger = zap.New(core)
	c, err := createLogsToTraces(t.Context(), set, loadConfig(t, "kubelag/doubtful"), consumertest.NewNop())
	require.NoError(t, err)
	require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))
	require.NoError(t, c.Shutdown(t.Context()))

	assert.Equal(t, 2, logged.Len())
	assert.Equal(t, 1, logged.FilterField(zap.String("option", "window")).Len())
	assert.Equal(t, 1, logged.FilterMessageSnippet("sent in the clear").Len())
}
