package nodes

import "strconv"

// Notice is a hint that something stored has changed. Of those with one topic
// and key, a node may hear only the one with the highest value.
type Notice struct {
	Topic, Key string
	Value      uint64
}

// Topic returns what tells the other nodes of a change, which they pass to hear. Neither may block.
func (g *Group) Topic(name string, hear func(key string, value uint64)) (publish func(key string, value uint64)) {
	g.topics[name] = hear
	return func(key string, value uint64) {
		if !g.Alone() {
			g.transport.Publish(Notice{name, key, value})
		}
	}
}

// NumberedTopic is Topic for keys that are ids.
func NumberedTopic[ID, V ~uint64](g *Group, name string, hear func(ID, V)) (publish func(ID, V)) {
	tell := g.Topic(name, func(key string, value uint64) {
		if id, err := strconv.ParseUint(key, 10, 64); err == nil {
			hear(ID(id), V(value))
		}
	})
	return func(id ID, value V) {
		if !g.Alone() {
			tell(strconv.FormatUint(uint64(id), 10), uint64(value))
		}
	}
}

// OnReset has reset called when notices may have been lost, or nodes have come or gone. It must not block.
func (g *Group) OnReset(reset func()) { g.resets = append(g.resets, reset) }

// Hear passes on another node's notice. One that comes before Start is of something that the parts have yet to read.
func (g *Group) Hear(n Notice) {
	if !g.isStarted() {
		return
	}
	if hear, ok := g.topics[n.Topic]; ok {
		hear(n.Key, n.Value)
	}
}

// Reset has the parts read the store afresh.
func (g *Group) Reset() {
	if g.isStarted() {
		for _, reset := range g.resets {
			reset()
		}
	}
}
