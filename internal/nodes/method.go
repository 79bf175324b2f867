package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cqsql/cqsql/kill"
)

// gatherWait is how long Gather waits for a node.
const gatherWait = time.Second

// SilenceError names the nodes whose answers are missing.
type SilenceError struct{ Names []string }

func (e *SilenceError) Error() string {
	return "no answer from node " + strings.Join(e.Names, ", nor from node ")
}

// IsSilence reports whether err says only that some answers are missing.
func IsSilence(err error) bool {
	_, silence := errors.AsType[*SilenceError](err)
	return silence
}

// Method is a question that every node can answer. Its name and the JSON of both
// types pass between releases during an upgrade, so fields may only be added.
type Method[Q, A any] struct {
	group *Group
	name  string
	serve func(context.Context, Q) (A, error)
}

// Nothing is a question or an answer with no content.
type Nothing struct{}

// Define has this node answer a method.
func Define[Q, A any](g *Group, name string, serve func(context.Context, Q) (A, error)) Method[Q, A] {
	g.methods[name] = func(ctx context.Context, request []byte) ([]byte, error) {
		var question Q
		if err := json.Unmarshal(request, &question); err != nil {
			return nil, err
		}
		answer, err := serve(ctx, question)
		if err != nil {
			return nil, err
		}
		return json.Marshal(answer)
	}
	return Method[Q, A]{g, name, serve}
}

// Serve answers another node's call.
func (g *Group) Serve(ctx context.Context, method string, request []byte) ([]byte, error) {
	select {
	case <-g.started:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	serve, ok := g.methods[method]
	if !ok {
		return nil, fmt.Errorf("node %s is too old to know the call %q", g.self, method)
	}
	return serve(ctx, request)
}

// Ask asks one node, which may be this one.
func (m Method[Q, A]) Ask(ctx context.Context, node kill.NodeID, question Q) (answer A, err error) {
	switch {
	case node == m.group.self:
		return m.serve(ctx, question)
	case m.group.Alone():
		return answer, ErrGone
	}
	encoded, err := json.Marshal(question)
	if err == nil {
		encoded, err = m.group.transport.Call(ctx, node, m.name, encoded)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &answer)
	}
	return answer, err
}

// Tell asks the other live nodes, and does not wait for their answers.
func (m Method[Q, A]) Tell(ctx context.Context, question Q) {
	for _, p := range m.group.Peers() {
		if p.State == Alive && p.ID != m.group.self {
			go m.Ask(ctx, p.ID, question) //nolint:errcheck // the caller does not depend on it
		}
	}
}

// Gather asks every live node. With a *SilenceError it returns the answers that came.
func (m Method[Q, A]) Gather(ctx context.Context, question Q) ([]A, error) {
	return m.gather(ctx, question, Alive)
}

// GatherAll is Gather for an answer that must be whole: a dead node may yet come back, and counts as silent.
func (m Method[Q, A]) GatherAll(ctx context.Context, question Q) ([]A, error) {
	return m.gather(ctx, question, Alive, Dead)
}

func (m Method[Q, A]) gather(ctx context.Context, question Q, states ...State) ([]A, error) {
	own, err := m.serve(ctx, question)
	if err != nil || m.group.Alone() {
		return []A{own}, err
	}
	m.group.transport.Refresh(ctx)
	patient, cancel := context.WithTimeout(ctx, gatherWait)
	defer cancel()
	var mu sync.Mutex
	var asking sync.WaitGroup
	answers, silence := []A{own}, &SilenceError{}
	for _, p := range m.group.Peers() {
		if p.ID == m.group.self || !slices.Contains(states, p.State) {
			continue
		}
		asking.Go(func() {
			answer, err := m.Ask(patient, p.ID, question)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				silence.Names = append(silence.Names, fmt.Sprintf("%s (%s)", p.Name, p.ID))
			} else {
				answers = append(answers, answer)
			}
		})
	}
	asking.Wait()
	if slices.Sort(silence.Names); len(silence.Names) == 0 || ctx.Err() != nil {
		return answers, context.Cause(ctx)
	}
	return answers, silence
}

// DefineList defines a method whose answers are lists, and returns what gathers them into one.
func DefineList[T any](g *Group, name string, list func() []T) func(context.Context) ([]T, error) {
	method := Define(g, name, func(context.Context, Nothing) ([]T, error) { return list(), nil })
	return func(ctx context.Context) ([]T, error) {
		lists, err := method.Gather(ctx, Nothing{})
		return slices.Concat(lists...), err
	}
}
