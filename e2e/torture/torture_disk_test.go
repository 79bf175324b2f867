package torture_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/world"
	"github.com/cqsql/cqsql/internal/rig"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
)

var tortureDir = flag.String("torture.serve", "", "serve this folder through a faulty disk, in place of testing")

func TestMain(m *testing.M) {
	if flag.Parse(); *tortureDir == "" {
		os.Exit(m.Run())
	}
	if err := serveFaultily(*tortureDir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}

type diskFault string

const (
	noFault      diskFault = "none"
	nearlyFull   diskFault = "nearly full"
	full         diskFault = "full"
	overQuota    diskFault = "full, but says that it has room"
	noNewFiles   diskFault = "cannot make files"
	noTables     diskFault = "can write only the log"
	failingReads diskFault = "some reads fail"
	failingFiles diskFault = "some writes fail, but not the log's"
	failingAll   diskFault = "anything may fail"
)

var diskFaults = []diskFault{nearlyFull, full, overQuota, noNewFiles, noTables, failingReads, failingFiles, failingAll}

// faultyDisk is the machine's file system, with one fault at a time.
type faultyDisk struct {
	vfs.FS
	mu    sync.Mutex
	fault diskFault
	rng   *rand.Rand
}

func (d *faultyDisk) set(fault diskFault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = fault
}

func (d *faultyDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	const size = 1 << 40
	free, ok := map[diskFault]uint64{nearlyFull: 200 << 20, full: 0}[d.fault]
	if !ok {
		free = size / 2
	}
	return vfs.DiskUsage{AvailBytes: free, TotalBytes: size, UsedBytes: size - free}, nil
}

func (d *faultyDisk) inject(op errorfs.Op) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	writes := op.Kind.ReadOrWrite() == errorfs.OpIsWrite
	creates := op.Kind == errorfs.OpCreate || op.Kind == errorfs.OpReuseForWrite || op.Kind == errorfs.OpLink
	switch {
	case (d.fault == full || d.fault == overQuota) && (creates || op.Kind == errorfs.OpFileWrite):
		return syscall.ENOSPC
	case d.fault == noNewFiles && creates:
		return syscall.EMFILE
	case d.fault == noTables && creates && strings.HasSuffix(op.Path, ".sst"),
		d.fault == failingReads && !writes && d.rng.IntN(5) == 0,
		d.fault == failingFiles && writes && !strings.HasSuffix(op.Path, ".log") && d.rng.IntN(10) == 0,
		d.fault == failingAll && d.rng.IntN(100) == 0:
		return syscall.EIO
	}
	return nil
}

// serveFaultily takes faults from standard input, one to a line, and answers each.
func serveFaultily(dir string) error {
	disk, config := &faultyDisk{fault: noFault, rng: rand.New(rand.NewPCG(*tortureSeed, 0))}, tortureConfig
	disk.FS, config.Log = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(disk.inject)), zerolog.New(os.Stderr).Level(zerolog.WarnLevel)
	s, err := pebble.Open(dir, pebble.Options{FS: disk, CacheBytes: 1 << 20, Log: config.Log})
	if err != nil {
		return err
	}
	engine, err := world.OpenEngine(context.Background(), config, rig.Parts{Store: s, Now: time.Now})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if err := engine.ServeSQL(listener, cqsql.ServeOptions{}); err != nil {
		return err
	}
	fmt.Printf("listening on %s and http://none\n", listener.Addr())
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		disk.set(diskFault(orders.Text()))
		fmt.Println("done")
	}
	return engine.Close()
}
