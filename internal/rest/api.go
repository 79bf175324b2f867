// Package rest is the HTTP API: the system views as JSON, and KILL as DELETE.
package rest

import (
	"encoding/json"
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

// resource is a view as a collection.
type resource struct {
	path    string
	view    string
	summary string
	renamed map[string]string // columns whose field is not just their name in camelCase

	// If its members can be killed:
	parameter string
	kind      kill.Kind
}

var resources = []resource{
	{
		path: "transactions", view: "TRANSACTIONS", summary: "transactions", parameter: "tx_id", kind: kill.Transaction,
		renamed: map[string]string{"COORDINATOR_NODE_ID": "node"},
	},
	{
		path: "sql/queries", view: "SQL_QUERIES", summary: "running queries", parameter: "query_id", kind: kill.Query,
		renamed: map[string]string{"QUERY_ID": "id", "INITIATOR_NODE_ID": "node", "SCHEMA_NAME": "schema", "ORIGINAL_SQL": "sql"},
	},
	{path: "compute/jobs", view: "COMPUTE_JOBS", summary: "compute jobs", parameter: "job_id", kind: kill.Job},
	{path: "locks", view: "LOCKS", summary: "locks"},
	{path: "continuous-queries", view: "CONTINUOUS_QUERIES", summary: "continuous queries"},
	{path: "nodes", view: "NODES", summary: "nodes"},
}

// API serves the HTTP routes.
type API struct {
	engine *exec.Engine
	views  *views.Schema
	routes map[string]map[string]http.HandlerFunc // by path pattern, then by method
}

// New returns the handler of all routes.
func New(engine *exec.Engine, schema *views.Schema) http.Handler {
	a := &API{engine: engine, views: schema, routes: map[string]map[string]http.HandlerFunc{}}
	a.route(http.MethodGet, "/health", func(w http.ResponseWriter, _ *http.Request) {
		if engine.Nodes.LapsedSince(time.Now()) {
			refuse(w, http.StatusServiceUnavailable, "The node has lost its lease.")
			return
		}
		reply(w, http.StatusOK, map[string]string{"status": "serving"})
	})
	a.route(http.MethodGet, basePath+"openapi.json", a.authenticated(a.describe))
	for _, r := range resources {
		a.route(http.MethodGet, basePath+r.path, a.authenticated(a.list(r)))
		if r.parameter != "" {
			a.route(http.MethodGet, basePath+r.path+"/{id}", a.authenticated(a.get(r)))
			a.route(http.MethodDelete, basePath+r.path+"/{id}", a.authenticated(a.kill(r)))
		}
	}
	mux := http.NewServeMux()
	for pattern, methods := range a.routes {
		mux.Handle(pattern, byMethod(methods))
		mux.Handle(pattern+"/{$}", byMethod(methods))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "No such path. "+basePath+"openapi.json lists them.")
	})
	return mux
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

func refuse(w http.ResponseWriter, status int, detail string) {
	send(w, status, "application/problem+json", problem{"about:blank", http.StatusText(status), status, detail})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	send(w, status, "application/json", body)
}

func send[T any](w http.ResponseWriter, status int, contentType string, body T) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
