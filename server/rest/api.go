// Package rest is the HTTP API: the system views as JSON, and KILL as DELETE.
package rest

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/kill"
	"github.com/cqsql/cqsql/views"
)

const basePath = "/management/v1/"

// Resource is a view as a collection.
type Resource struct {
	Path    string
	view    string
	summary string
	renamed map[string]string // columns whose field is not just their name in camelCase

	// If its members can be killed:
	parameter string
	kind      kill.Kind
}

// The resources.
var (
	Transactions = Resource{
		Path: "transactions", view: "TRANSACTIONS", summary: "transactions", parameter: "tx_id", kind: kill.Transaction,
		renamed: map[string]string{"COORDINATOR_NODE_ID": "node"},
	}
	Queries = Resource{
		Path: "sql/queries", view: "SQL_QUERIES", summary: "running queries", parameter: "query_id", kind: kill.Query,
		renamed: map[string]string{"QUERY_ID": "id", "INITIATOR_NODE_ID": "node", "SCHEMA_NAME": "schema", "ORIGINAL_SQL": "sql"},
	}
	Jobs              = Resource{Path: "compute/jobs", view: "COMPUTE_JOBS", summary: "compute jobs", parameter: "job_id", kind: kill.Job}
	Locks             = Resource{Path: "locks", view: "LOCKS", summary: "locks"}
	ContinuousQueries = Resource{Path: "continuous-queries", view: "CONTINUOUS_QUERIES", summary: "continuous queries"}
	Maintenance       = Resource{Path: "maintenance", view: "MAINTENANCE", summary: "maintenance activities of each table"}
	Nodes             = Resource{Path: "nodes", view: "NODES", summary: "nodes"}
)

var resources = []Resource{Transactions, Queries, Jobs, Locks, ContinuousQueries, Maintenance, Nodes}

// API serves the HTTP routes.
type API struct {
	engine *exec.Engine
	views  *views.Schema
	routes map[string]map[string]http.HandlerFunc // by path pattern, then by method
}

// New returns the API of an engine.
func New(engine *exec.Engine, schema *views.Schema) *API {
	a := &API{engine: engine, views: schema, routes: map[string]map[string]http.HandlerFunc{}}
	a.route(http.MethodGet, "/health", func(w http.ResponseWriter, _ *http.Request) {
		if engine.Nodes.LapsedSince(time.Now()) {
			refuse(w, http.StatusServiceUnavailable, "The node has lost its lease.")
			return
		}
		Reply(w, http.StatusOK, map[string]string{"status": "serving"})
	})
	a.route(http.MethodGet, basePath+"openapi.json", a.Authenticated(a.describe))
	for _, r := range resources {
		a.route(http.MethodGet, basePath+r.Path, a.Authenticated(a.list(r)))
		if r.parameter != "" {
			a.route(http.MethodGet, basePath+r.Path+"/{id}", a.Authenticated(a.get(r)))
			a.route(http.MethodDelete, basePath+r.Path+"/{id}", a.Authenticated(a.Kill(r)))
		}
	}
	return a
}

// Register adds the routes to a mux, and answers for every path that nothing else there claims.
func (a *API) Register(mux *http.ServeMux) {
	for pattern, methods := range a.routes {
		mux.Handle(pattern, byMethod(methods))
		mux.Handle(pattern+"/{$}", byMethod(methods))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "No such path. "+basePath+"openapi.json lists them.")
	})
}

func (a *API) route(method, pattern string, handler http.HandlerFunc) {
	if a.routes[pattern] == nil {
		a.routes[pattern] = map[string]http.HandlerFunc{}
	}
	a.routes[pattern][method] = handler
}

// byMethod is a path's handlers. The standard mux would answer a wrong method in plain text.
type byMethod map[string]http.HandlerFunc

func (m byMethod) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handler, ok := m[strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1)]; ok {
		handler(w, r)
		return
	}
	w.Header().Set("Allow", strings.Join(slices.Sorted(maps.Keys(m)), ", "))
	refuse(w, http.StatusMethodNotAllowed, "The path does not take that method.")
}

// problem is an error, as RFC 9457 has it.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

// Refusal is an error that has its own status.
type Refusal struct {
	Status int
	Detail string
}

func (r *Refusal) Error() string { return r.Detail }

// Fail answers with an error as a problem. One that is no Refusal gives 503.
func Fail(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		status = refusal.Status
	}
	refuse(w, status, err.Error())
}

func refuse(w http.ResponseWriter, status int, detail string) {
	send(w, status, "application/problem+json", problem{"about:blank", http.StatusText(status), status, detail})
}

// Reply answers with JSON.
func Reply[T any](w http.ResponseWriter, status int, body T) {
	send(w, status, "application/json", body)
}

func send[T any](w http.ResponseWriter, status int, contentType string, body T) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
