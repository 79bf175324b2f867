package console

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/server/rest"
)

// screen is all that the page draws at one time.
type screen[T any] struct {
	Now        time.Time         `json:"now"` // ages go by the server's clock
	Account    viewing           `json:"account"`
	NodeNames  map[string]string `json:"nodeNames"`
	Incomplete string            `json:"incomplete,omitempty"` // names the nodes that did not answer
	Content    T                 `json:"content"`
}

type viewing struct {
	User     string `json:"user"`
	Host     string `json:"host"`
	SeesAll  bool   `json:"seesAll"`
	KillsAll bool   `json:"killsAll"`
}

// reading gathers the rows of one screen. Several goroutines may read at once.
type reading struct {
	ctx        context.Context
	api        *rest.API
	viewer     account.Viewer
	parameters url.Values
	filter     filter
	nodes      []rest.Member

	mu      sync.Mutex
	silence string
	err     error
}

func serveScreen[T any](c *Console, content func(*reading) T) rest.ViewerHandler {
	return func(w http.ResponseWriter, request *http.Request, viewer account.Viewer) {
		r := &reading{ctx: request.Context(), api: c.api, viewer: viewer, parameters: request.URL.Query()}
		r.nodes = r.read(rest.Nodes)
		names := map[string]string{}
		for _, node := range r.nodes {
			names[node.Text("nodeId")] = node.Text("name")
		}
		r.filter = filter{strings.Fields(strings.ToLower(r.parameters.Get("filter"))), names}
		drawn := content(r)
		if r.err != nil {
			rest.Fail(w, r.err)
			return
		}
		who := viewing{viewer.Account.User, viewer.Account.Host, viewer.SeesAll, viewer.KillsAll}
		rest.Reply(w, http.StatusOK, screen[T]{time.Now(), who, names, r.silence, drawn})
	}
}

func (r *reading) read(resource rest.Resource) []rest.Member {
	members, err := r.api.Read(r.ctx, resource, r.viewer)
	r.note(err)
	return members
}

// note keeps the first error. A node's silence is only a warning.
func (r *reading) note(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if nodes.IsSilence(err) {
		r.silence = err.Error()
	} else {
		r.err = cmp.Or(r.err, err)
	}
}

func readNodes(r *reading) listing[rest.Member] { return r.list(r.nodes) }

// filter picks the rows that have each of its words in some field, or in the name of their node.
type filter struct {
	words     []string // in lower case
	nodeNames map[string]string
}

func (f filter) matches(m rest.Member) bool {
	if len(f.words) == 0 {
		return true
	}
	var all strings.Builder
	for field := range m {
		all.WriteString(m.Text(field) + "\n" + f.nodeNames[m.Text(field)] + "\n")
	}
	// The page shows these as one name.
	all.WriteString(m.Text("schemaName") + "." + m.Text("name") + m.Text("tableName"))
	text := strings.ToLower(all.String())
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(text, word) })
}

// maxRows bounds what a list sends and the page draws. The filter finds the rest.
const maxRows = 100

// listing is the first rows of a list that match the filter.
type listing[T any] struct {
	Rows    []T `json:"rows"`
	Matched int `json:"matched"`
	Total   int `json:"total"`
}

func (l *listing[T]) add(row T, matches bool) {
	if l.Total++; !matches {
		return
	}
	if l.Matched++; len(l.Rows) < maxRows {
		l.Rows = append(l.Rows, row)
	}
}

func (r *reading) list(members []rest.Member) listing[rest.Member] {
	l := listing[rest.Member]{Rows: []rest.Member{}}
	for _, m := range members {
		l.add(m, r.filter.matches(m))
	}
	return l
}

// countBy counts members by the value of a field.
func countBy(members []rest.Member, field string) map[string]int {
	counts := map[string]int{}
	for _, m := range members {
		counts[m.Text(field)]++
	}
	return counts
}

// urgentFirst reorders rows so that the cut at maxRows spares what needs attention.
func urgentFirst[T any](rows []T, isUrgent func(T) bool) []T {
	urgent := slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return !isUrgent(row) })
	return append(urgent, slices.DeleteFunc(rows, isUrgent)...)
}
