package rest

import (
	"net/http"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/account"
)

// object is a part of the OpenAPI document, which has no fixed shape.
type object map[string]any

// describe serves the OpenAPI document, made from the same table and views as the handlers.
func (a *API) describe(w http.ResponseWriter, _ *http.Request, _ account.Viewer) {
	paths := object{}
	schemas := object{
		"Problem": record(object{"type": of("string"), "title": of("string"), "status": of("integer"), "detail": of("string")}),
		"Killed":  record(object{"id": of("string"), "stopped": of("boolean")}),
	}
	for _, r := range resources {
		fields := object{}
		for _, column := range a.views.View(r.view).Columns() {
			fields[r.field(column.Name)] = fieldSchema(column.Type)
		}
		schemas[r.view] = record(fields)
		paths[basePath+r.Path+"/"] = object{"get": operation("List the "+r.summary+".", nil,
			answers{http.StatusOK: object{"type": "array", "items": named(r.view)}})}
		if r.parameter != "" {
			paths[basePath+r.Path+"/{"+r.parameter+"}"] = memberOperations(r)
		}
	}
	Reply(w, http.StatusOK, object{
		"openapi":    "3.1.0",
		"info":       object{"title": "cqsql management API", "version": "1", "description": "The system views of cqsql, and KILL. A trailing slash is optional."},
		"security":   []object{{"account": []string{}}},
		"paths":      paths,
		"components": object{"schemas": schemas, "securitySchemes": object{"account": object{"type": "http", "scheme": "basic"}}},
	})
}

func memberOperations(r Resource) object {
	id := object{"name": r.parameter, "in": "path", "required": true, "schema": object{"type": "string", "format": "uuid"}}
	wait := object{"name": "wait", "in": "query", "schema": object{"type": "boolean", "default": true}}
	return object{
		"get": operation("Get one "+r.kind.String()+".", []object{id},
			answers{http.StatusOK: named(r.view), http.StatusBadRequest: nil, http.StatusNotFound: nil}),
		"delete": operation("Kill one "+r.kind.String()+", and unless wait is false, wait until it has freed all that it held.", []object{id, wait},
			answers{
				http.StatusOK: named("Killed"), http.StatusAccepted: named("Killed"),
				http.StatusBadRequest: nil, http.StatusNotFound: nil, http.StatusConflict: nil,
			}),
	}
}

// answers are the bodies of an operation by status. Nil stands for a problem.
type answers map[int]object

func operation(summary string, parameters []object, bodies answers) object {
	bodies[http.StatusUnauthorized], bodies[http.StatusForbidden], bodies[http.StatusServiceUnavailable] = nil, nil, nil
	responses := object{}
	for status, body := range bodies {
		content := object{"application/json": object{"schema": body}}
		if body == nil {
			content = object{"application/problem+json": object{"schema": named("Problem")}}
		}
		responses[strconv.Itoa(status)] = object{"description": http.StatusText(status), "content": content}
	}
	return object{"summary": summary, "parameters": append([]object{}, parameters...), "responses": responses}
}

func named(schema string) object  { return object{"$ref": "#/components/schemas/" + schema} }
func of(kind string) object       { return object{"type": kind} }
func record(fields object) object { return object{"type": "object", "properties": fields} }
func orNull(kind string) []string { return []string{kind, "null"} }

func fieldSchema(t sql.Type) object {
	switch {
	case t == types.Boolean:
		return of("boolean")
	case types.IsInteger(t):
		return object{"type": orNull("integer")}
	case types.IsFloat(t):
		return of("number")
	case types.IsTime(t):
		return object{"type": orNull("string"), "format": "date-time"}
	}
	return object{"type": orNull("string")}
}
