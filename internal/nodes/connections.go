package nodes

// connectionsPerSlot is round, so that a connection id shows its node.
const connectionsPerSlot = 10_000_000

// ConnectionID returns the id of a node's nth connection. A node that is alone has slot 0, and all the ids.
func ConnectionID(slot, n uint32) uint32 {
	if slot == 0 {
		return n
	}
	return slot*connectionsPerSlot + n%connectionsPerSlot
}

// HasConnection reports whether a connection id is in the node's range.
func (p Peer) HasConnection(id uint32) bool { return p.Slot == 0 || id/connectionsPerSlot == p.Slot }
