// Package kube runs senders as the pods of a Kubernetes Job, and speaks to them through the API server alone.
//
// Only the command imports it, which spares users of the steps package from compiling client-go.
package kube

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/senders"
	"github.com/breakertest/breakertest/internal/version"
)

const (
	callLimit = 15 * time.Second
	// callsPerSecond paces the polling.
	callsPerSecond = 5
)

// cluster has clients for two API groups. client-go's typed ones would compile them all.
type cluster struct {
	harness.Senders
	config      *rest.Config
	core, batch *rest.RESTClient
}

// silenceClient drops client-go's log, as what it says comes back in errors too. klog reads its logger with no lock.
var silenceClient = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// Connect reads the user's kubeconfig as kubectl does. It calls nothing yet.
func Connect(settings harness.Senders) (senders.Cluster, error) {
	silenceClient()
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{CurrentContext: settings.Context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("--senders needs a Kubernetes cluster, and no kubeconfig names one; set KUBECONFIG, or log in so that kubectl works")
	}
	if err == nil && settings.Namespace == "" {
		settings.Namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig cannot be used: %w; correct it, or senders.context", err)
	}
	config.UserAgent, config.WarningHandler, config.QPS, config.Burst = "breakertest/"+version.String(), rest.NoWarnings{}, callsPerSecond, callsPerSecond

	scheme := runtime.NewScheme()
	if err := errors.Join(core.AddToScheme(scheme), batch.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	web, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig cannot be used: %w", err)
	}
	c := &cluster{Senders: settings, config: config}
	if c.core, err = clientFor(*config, web, scheme, "/api", core.SchemeGroupVersion); err != nil {
		return nil, err
	}
	c.batch, err = clientFor(*config, web, scheme, "/apis", batch.SchemeGroupVersion)
	return c, err
}

func clientFor(config rest.Config, web *http.Client, scheme *runtime.Scheme, path string, group schema.GroupVersion) (*rest.RESTClient, error) {
	config.APIPath, config.GroupVersion, config.NegotiatedSerializer = path, &group, serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientForConfigAndClient(&config, web)
}

// on aims a request at a resource in the senders' namespace.
func (c *cluster) on(request *rest.Request, resource string) *rest.Request {
	return request.Namespace(c.Namespace).Resource(resource).Timeout(callLimit)
}
