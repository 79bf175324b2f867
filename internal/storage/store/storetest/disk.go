package storetest

import (
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Disk is a file system in memory that can crash while it is being written.
type Disk struct {
	*vfs.MemFS
	linking sync.Mutex // MemFS.Link takes a read lock twice, and deadlocks if CrashClone comes in between
}

// NewDisk returns an empty disk.
func NewDisk() *Disk { return &Disk{MemFS: vfs.NewCrashableMem()} }

// Link implements vfs.FS.
func (d *Disk) Link(from, to string) error {
	d.linking.Lock()
	defer d.linking.Unlock()
	return d.MemFS.Link(from, to)
}

// CrashClone returns what would be on the disk after a power cut now.
func (d *Disk) CrashClone(cfg vfs.CrashCloneCfg) *Disk {
	d.linking.Lock()
	defer d.linking.Unlock()
	return &Disk{MemFS: d.MemFS.CrashClone(cfg)}
}
