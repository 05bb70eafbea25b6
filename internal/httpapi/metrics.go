package httpapi

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	handler                   http.Handler
	queries                   prometheus.Histogram
	refusals                  *prometheus.CounterVec
	resets, patches, failures prometheus.Counter
}

func newMetrics(current func() stats) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(statsCollector(current),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	events := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "freshet_http_events_total", Help: "Events sent on live streams.",
	}, []string{"event"})
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		queries: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "freshet_http_query_seconds", Help: "Time to run and answer a query over HTTP.",
			Buckets: prometheus.ExponentialBuckets(10e-6, 4, 11),
		}),
		refusals: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "freshet_http_refusals_total", Help: "HTTP requests that were refused.",
		}, []string{"status"}),
		resets:   events.WithLabelValues("reset"),
		patches:  events.WithLabelValues("patch"),
		failures: events.WithLabelValues("error"),
	}
}

func (m *metrics) serve(w http.ResponseWriter, r *http.Request) error {
	m.handler.ServeHTTP(w, r)
	return nil
}

func (m *metrics) queried(start time.Time) { m.queries.Observe(time.Since(start).Seconds()) }

func (m *metrics) refused(status int) { m.refusals.WithLabelValues(strconv.Itoa(status)).Inc() }

// A statsCollector shows one reading of the stats at each scrape.
type statsCollector func() stats

// Describe sends nothing: describing by collecting would need the engine before it is open.
func (statsCollector) Describe(chan<- *prometheus.Desc) {}

func (current statsCollector) Collect(out chan<- prometheus.Metric) {
	emit := func(kind prometheus.ValueType, name, help string, n int64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("freshet_"+name, help, nil, nil), kind, float64(n))
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	now := current()
	emit(gauge, "version", "Version of the last visible commit.", int64(now.Version))
	emit(counter, "hits_total", "Reads served from a resident entry.", now.Hits)
	emit(counter, "misses_total", "Reads that filled an entry or ran without one.", now.Misses)
	emit(counter, "evictions_total", "Entries evicted.", now.Evictions)
	emit(gauge, "entries", "Resident entries, inner ones too.", now.Entries)
	emit(gauge, "entry_bytes", "Bytes that entries hold.", now.Bytes)
	emit(gauge, "budget_bytes", "The memory budget.", now.Budget)
	emit(gauge, "subscriptions", "Open subscriptions.", now.Subscriptions)
	emit(gauge, "http_streams", "Open live streams.", int64(now.Streams))
}
