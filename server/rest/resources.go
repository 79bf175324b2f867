package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// Member is a row of a view, by field.
type Member map[string]coltype.Value

// Text returns a field that is a string, and "" for any other.
func (m Member) Text(field string) string {
	text, _ := m[field].(string)
	return text
}

// field returns the JSON name of a column.
func (r Resource) field(column string) string {
	if name, ok := r.renamed[column]; ok {
		return name
	}
	words := strings.Split(strings.ToLower(column), "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}

// Read returns the members that a viewer may see. See nodes.IsSilence for one of its errors.
func (a *API) Read(ctx context.Context, r Resource, viewer account.Viewer) ([]Member, error) {
	view := a.views.View(r.view)
	rows, err := view.Read(ctx, viewer)
	members := make([]Member, len(rows))
	for i := range members {
		members[i] = make(Member, len(view.Columns()))
	}
	for n, column := range view.Columns() {
		field := r.field(column.Name)
		for i, row := range rows {
			value := row[n]
			if column.Type == types.Boolean {
				value = value == int8(1)
			}
			members[i][field] = value
		}
	}
	return members, err
}

func (a *API) members(w http.ResponseWriter, request *http.Request, r Resource, viewer account.Viewer) ([]Member, error) {
	members, err := a.Read(request.Context(), r, viewer)
	if nodes.IsSilence(err) {
		w.Header().Set("Cqsql-Incomplete", strconv.QuoteToASCII(err.Error()))
		err = nil
	}
	return members, err
}

func (a *API) list(r Resource) ViewerHandler {
	return func(w http.ResponseWriter, request *http.Request, viewer account.Viewer) {
		members, err := a.members(w, request, r, viewer)
		if err != nil {
			Fail(w, err)
			return
		}
		Reply(w, http.StatusOK, members)
	}
}

func (a *API) get(r Resource) ViewerHandler {
	return withID(func(w http.ResponseWriter, request *http.Request, viewer account.Viewer, id kill.ID) {
		if found, ok := a.find(w, request, r, viewer, id); ok {
			Reply(w, http.StatusOK, found)
		}
	})
}

// find returns a member, or else answers the request.
func (a *API) find(w http.ResponseWriter, request *http.Request, r Resource, viewer account.Viewer, id kill.ID) (Member, bool) {
	members, err := a.members(w, request, r, viewer)
	at := slices.IndexFunc(members, func(m Member) bool { return m["id"] == id.String() })
	switch {
	case err != nil:
		Fail(w, err)
	case at < 0:
		refuse(w, http.StatusNotFound, fmt.Sprintf("There is no %s with id %s.", r.kind, id))
	default:
		return members[at], true
	}
	return nil, false
}

func withID(next func(http.ResponseWriter, *http.Request, account.Viewer, kill.ID)) ViewerHandler {
	return func(w http.ResponseWriter, request *http.Request, viewer account.Viewer) {
		id, err := kill.ParseID(request.PathValue("id"))
		if err != nil {
			refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		next(w, request, viewer, id)
	}
}

// killed is the answer to a DELETE.
type killed struct {
	ID      kill.ID `json:"id"`
	Stopped bool    `json:"stopped"` // false if it was not waited for
}

// Kill returns the handler that kills the member named by the path value "id".
func (a *API) Kill(r Resource) ViewerHandler {
	return withID(func(w http.ResponseWriter, request *http.Request, viewer account.Viewer, id kill.ID) {
		wait, err := strconv.ParseBool(cmp.Or(request.URL.Query().Get("wait"), "true"))
		if err != nil {
			refuse(w, http.StatusBadRequest, "wait must be true or false.")
			return
		}
		outcome, err := a.engine.Kill(request.Context(), viewer, r.kind, id, wait)
		switch {
		case sqlerr.Is(err, sqlerr.KillDenied):
			refuse(w, http.StatusForbidden, err.Error())
		case err != nil:
			Fail(w, err)
		case outcome == exec.TooLate:
			refuse(w, http.StatusConflict, fmt.Sprintf("The %s could no longer be stopped.", r.kind))
		case outcome == exec.NotRunning:
			viewer.SeesAll = viewer.SeesAll || viewer.KillsAll
			if _, inHistory := a.find(w, request, r, viewer, id); inHistory {
				refuse(w, http.StatusConflict, fmt.Sprintf("The %s has finished already.", r.kind))
			}
		case !wait:
			Reply(w, http.StatusAccepted, killed{id, false})
		default:
			Reply(w, http.StatusOK, killed{id, true})
		}
	})
}
