// Package console is the web console: a page embedded in the binary, and the JSON that it
// polls. That JSON is private to the page; programs use package rest.
package console

import (
	"embed"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/server/inproc"
	"github.com/cqsql/cqsql/server/rest"
)

//go:embed web
var files embed.FS

const apiPath = "/console/api/"

// contentPolicy allows the page its own files alone. Trusted Types make the browser refuse to parse any string as HTML.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Console serves the page and its requests.
type Console struct {
	engine   *exec.Engine
	api      *rest.API
	clients  *inproc.Clients
	sessions sessions
}

// New returns a console that reads and kills through api, and runs statements through clients.
func New(engine *exec.Engine, api *rest.API, clients *inproc.Clients) *Console {
	return &Console{engine: engine, api: api, clients: clients}
}

// Register claims the path / and those under /console/.
func (c *Console) Register(mux *http.ServeMux) {
	handle := func(pattern string, handler http.HandlerFunc) { mux.Handle(pattern, protected(handler)) }
	handle("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "web/index.html") })
	handle("GET /console/web/{file...}", serveAsset)
	handle("POST "+apiPath+"session", c.logIn)
	handle("DELETE "+apiPath+"session", c.logOut)

	handleLoggedIn := func(method, path string, handler rest.ViewerHandler) {
		handle(method+" "+apiPath+path, c.loggedIn(handler))
	}
	handleLoggedIn(http.MethodGet, "screens/activity", serveScreen(c, readActivity))
	handleLoggedIn(http.MethodGet, "screens/jobs", serveScreen(c, readJobs))
	handleLoggedIn(http.MethodGet, "screens/cqs", serveScreen(c, readCQs))
	handleLoggedIn(http.MethodGet, "screens/cq", serveScreen(c, c.readCQ))
	handleLoggedIn(http.MethodGet, "screens/maintenance", serveScreen(c, readMaintenance))
	handleLoggedIn(http.MethodGet, "screens/nodes", serveScreen(c, readNodes))
	handleLoggedIn(http.MethodPost, "cq/pause", c.act(pause))
	handleLoggedIn(http.MethodPost, "cq/resume", c.act(resume))
	handleLoggedIn(http.MethodPost, "cq/refresh", c.act(refresh))
	for _, killable := range []rest.Resource{rest.Queries, rest.Transactions, rest.Jobs} {
		handleLoggedIn(http.MethodDelete, killable.Path+"/{id}", c.api.Kill(killable))
	}
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := "web/" + r.PathValue("file")
	if _, err := files.ReadFile(name); err != nil { // also for a folder, which would be listed
		http.NotFound(w, r)
		return
	}
	http.ServeFileFS(w, r, files, name)
}

// protected keeps other sites from framing, reading or driving a handler.
func protected(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		if origins.Check(r) != nil {
			rest.Fail(w, &rest.Refusal{Status: http.StatusForbidden, Detail: "The console takes no requests from other sites."})
			return
		}
		next.ServeHTTP(w, r)
	})
}

// readBody decodes a small JSON body.
func readBody[T any](w http.ResponseWriter, r *http.Request) (body T, err error) {
	const maxSize, patience = 16 << 10, 10 * time.Second
	if err := http.NewResponseController(w).SetReadDeadline(time.Now().Add(patience)); err != nil {
		return body, err
	}
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSize))
	if err == nil {
		err = json.Unmarshal(text, &body)
	}
	if err != nil {
		return body, &rest.Refusal{Status: http.StatusBadRequest, Detail: "The request cannot be read: " + err.Error()}
	}
	return body, nil
}
