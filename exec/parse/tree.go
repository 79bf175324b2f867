package parse

import (
	"reflect"
	"slices"
	"sync"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Visitor is shown a node, and returns one to put in its place, or nil. That
// has no effect where the tree has room only for the node's own type.
type Visitor func(ast.SQLNode) ast.SQLNode

// EachChild shows visit the nodes directly under one, a WITH clause first. The
// engine's own walk leaves out many, such as those of CTEs and stored programs.
func EachChild(node ast.SQLNode, visit Visitor) {
	switch node := node.(type) {
	case *ast.SQLVal, *ast.NullVal, *ast.ColName, ast.TableName:
	case ast.ValTuple: // there may be millions
		for i, e := range node {
			if replacement, ok := visit(e).(ast.Expr); ok {
				node[i] = replacement
			}
		}
	default:
		eachPart(reflect.Indirect(reflect.ValueOf(node)), visit)
	}
}

func eachPart(v reflect.Value, visit Visitor) {
	switch v.Kind() {
	case reflect.Struct:
		for _, i := range nodeFields(v.Type()) {
			visitPart(v.Field(i), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			visitPart(v.Index(i), visit)
		}
	}
}

func visitPart(v reflect.Value, visit Visitor) {
	switch v.Kind() {
	case reflect.Struct:
		eachPart(v, visit)
		return
	case reflect.Slice:
		if v.Type() != reflect.TypeFor[ast.ValTuple]() {
			eachPart(v, visit)
			return
		}
	}
	if v.IsNil() || v.Kind() == reflect.Interface && v.Elem().Kind() == reflect.Pointer && v.Elem().IsNil() {
		return
	}
	node, isNode := reflect.TypeAssert[ast.SQLNode](v)
	if !isNode {
		eachPart(reflect.Indirect(v), visit)
	} else if replacement := visit(node); replacement != nil && v.CanSet() && reflect.TypeOf(replacement).AssignableTo(v.Type()) {
		v.Set(reflect.ValueOf(replacement))
	}
}

var fieldsByType sync.Map // of reflect.Type to []int

// nodeFields returns the fields of a struct that may lead to nodes.
func nodeFields(t reflect.Type) []int {
	if known, ok := fieldsByType.Load(t); ok {
		fields, _ := known.([]int)
		return fields
	}
	var fields []int
	for i := range t.NumField() {
		switch field := t.Field(i); {
		case field.Type == reflect.TypeFor[*ast.With]():
			fields = slices.Insert(fields, 0, i)
		case field.IsExported() && mayHoldNodes(field.Type):
			fields = append(fields, i)
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

func mayHoldNodes(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface:
		return t.Implements(reflect.TypeFor[ast.SQLNode]())
	case reflect.Pointer:
		return t.Elem().Kind() == reflect.Struct
	case reflect.Slice:
		return mayHoldNodes(t.Elem())
	case reflect.Struct:
		return len(nodeFields(t)) > 0
	}
	return false
}
