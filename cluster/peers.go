package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/kill"
)

// hello is the first call on a link.
type hello struct {
	From, To kill.NodeID // another process may have the address by now
	Term     uint64      // unless zero, the link is a session with the leader of that term
}

// advertised returns the address that other nodes are to use. One given without a port gets the listener's.
func advertised(given string, listening net.Addr) (_ string, err error) {
	host, port, _ := net.SplitHostPort(listening.String()) // a listener's address always splits
	switch _, givenPort, noPort := net.SplitHostPort(given); {
	case noPort == nil:
		if number, err := strconv.ParseUint(givenPort, 10, 16); err != nil || number == 0 {
			return "", fmt.Errorf("--peer-advertise: %q is not a port", givenPort)
		}
		return given, nil
	case given != "":
		host = given
	case net.ParseIP(host).IsUnspecified():
		if host, err = os.Hostname(); err != nil {
			return "", fmt.Errorf("%w: name this node's address with --peer-advertise", err)
		}
	}
	return net.JoinHostPort(host, port), nil
}

func (n *Node) dial(ctx context.Context, to Member, term uint64) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, n.patience()/2)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.PeerAddress)
	if err != nil {
		return nil, fmt.Errorf("call node %s: %w", to.Name, err)
	}
	conn := tls.Client(socket, n.tls)
	l := newLink(n.ctx, conn, socket, n.patience())
	greeting, err := json.Marshal(hello{From: n.config.ID, To: to.ID, Term: term})
	if err == nil {
		err = conn.HandshakeContext(ctx)
	}
	if err == nil {
		go l.receive()
		_, err = l.call(ctx, "hello", greeting)
	}
	if err != nil {
		l.close()
		return nil, fmt.Errorf("greet node %s at %s: %w", to.Name, to.PeerAddress, err)
	}
	return l, nil
}

func (n *Node) accept() {
	for n.ctx.Err() == nil {
		socket, err := n.listener.Accept()
		if err != nil {
			pause(n.ctx, retryInterval)
			continue
		}
		n.running.Go(func() {
			l := newLink(n.ctx, tls.Server(socket, n.tls), socket, n.patience())
			defer l.close()
			silent := time.AfterFunc(n.patience(), l.close)
			var first frame
			if err := l.decoder.Decode(&first); !silent.Stop() || err != nil {
				return
			}
			handle, err := n.welcome(l, first.Body)
			if l.write(frame{Call: first.Call, Fault: faultOf(err)}); err == nil {
				l.serve(handle)
			}
		})
	}
}

// welcome returns what serves a new link.
func (n *Node) welcome(l *link, greeting []byte) (handler, error) {
	var h hello
	if err := json.Unmarshal(greeting, &h); err != nil {
		return nil, err
	}
	switch leading := n.leading.Load(); {
	case h.To != n.config.ID:
		return nil, fmt.Errorf("the address now belongs to node %s", n.config.ID)
	case h.Term == 0:
		return func(ctx context.Context, method string, body []byte) ([]byte, error) {
			n.config.Log.Debug().Stringer("from", h.From).Str("method", method).Msg("call from a node")
			return n.group.Serve(ctx, method, body)
		}, nil
	case leading == nil || leading.term.Number != h.Term:
		return nil, fmt.Errorf("node %s does not lead in term %d", n.config.ID, h.Term)
	default:
		return leading.serveLink(l, h.From)
	}
}

func (l *leader) serveLink(over *link, node kill.NodeID) (handler, error) {
	s, err := l.open(over.ctx, node)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(s.ctx, over.close)
	return func(ctx context.Context, _ string, body []byte) ([]byte, error) {
		var r request
		if err := json.Unmarshal(body, &r); err != nil {
			return nil, err
		}
		a, err := s.serve(ctx, r)
		if err != nil {
			return nil, err
		}
		return json.Marshal(a)
	}, nil
}

// links are those on which this node calls the others.
type links struct {
	mu     sync.Mutex
	byNode map[kill.NodeID]*link
}

// keep returns the open link to a node. If there is none, that is offered, which may be nil.
func (ls *links) keep(node kill.NodeID, offered *link) *link {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.byNode[node]; l != nil && l.ctx.Err() == nil {
		if offered != nil {
			offered.close()
		}
		return l
	}
	if offered != nil {
		ls.byNode[node] = offered
	}
	return offered
}

// closeDead fails the calls that wait for nodes which have lost their leases.
func (ls *links) closeDead(r *roster) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for node, l := range ls.byNode {
		if m := r.member(node); m.State != nodes.Alive && l.dialedAfter < r.read {
			l.close()
			delete(ls.byNode, node)
		}
	}
}

// Peers implements nodes.Transport.
func (n *Node) Peers() []nodes.Peer { return n.roster.Load().peers }

// Refresh implements nodes.Transport.
func (n *Node) Refresh(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, n.patience())
	defer cancel()
	_, _ = n.readRoster(ctx) // the heartbeat reports a store that is away
}

// Publish implements nodes.Transport.
func (n *Node) Publish(notice nodes.Notice) { n.coordinator.outbox.put(notice) }

// Call implements nodes.Transport.
func (n *Node) Call(ctx context.Context, to kill.NodeID, method string, request []byte) (answer []byte, err error) {
	if _, alive := n.group.Find(ctx, func(p nodes.Peer) bool { return p.ID == to }); !alive {
		return nil, nodes.ErrGone
	}
	m, l := n.roster.Load().member(to), n.links.keep(to, nil)
	if l == nil {
		if l, err = n.dial(ctx, m, 0); err == nil {
			l.dialedAfter = n.reads.Load()
			l = n.links.keep(to, l)
		}
	}
	if err == nil {
		if answer, err = l.call(ctx, method, request); !errors.Is(err, errLinkBroken) {
			return answer, err
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("%w: node %s (%s) does not answer: %w", nodes.ErrUnreachable, m.Name, to, err)
}
