package budget

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// intakePatience is how long senders wait while the one that has the turn gets no further.
const intakePatience = 10 * time.Second

// Intake is the part of a pool for what clients are sending. It is safe for concurrent use.
//
// Senders have an eighth of the pool between them, which leaves room to run what has arrived. One that needs more
// waits for the turn, whose holder may go past that until it has given all back. If all just waited for room,
// packets that are half read would wait for each other; if all were refused, a crowd that retries would finish none.
type Intake struct {
	budget *Budget
	turn   chan struct{} // holds a token while a sender has it
	turns  atomic.Uint64 // taken so far
}

// NewIntake returns the intake for all of a server's clients.
func (p *Pool) NewIntake() *Intake {
	return &Intake{budget: p.NewBudget(math.MaxInt64), turn: make(chan struct{}, 1)}
}

func (in *Intake) share() int64         { return in.budget.pool.limit / 8 }
func (in *Intake) hasRoom(n int64) bool { return in.budget.Used()+n <= in.share() }

// Sender is what one client has of an Intake. It is for one goroutine.
type Sender struct {
	intake  *Intake
	used    int64
	hasTurn bool
}

// NewSender returns a sender that holds nothing.
func (in *Intake) NewSender() *Sender { return &Sender{intake: in} }

// Reserve counts n more bytes, which may mean waiting, or fails with an error that names the limit.
func (s *Sender) Reserve(ctx context.Context, n int64) error {
	if !s.hasTurn && !s.intake.hasRoom(n) {
		if err := s.await(ctx, n); err != nil {
			return err
		}
	}
	if err := s.intake.budget.Reserve(n); err != nil {
		s.Release(0)
		return err
	}
	s.used += n
	return nil
}

// await returns once there is room for n bytes, or the sender has the turn.
func (s *Sender) await(ctx context.Context, n int64) error {
	for in := s.intake; ; {
		turns := in.turns.Load()
		select {
		case in.turn <- struct{}{}:
			in.turns.Add(1)
			if s.hasTurn = !in.hasRoom(n); !s.hasTurn {
				<-in.turn
			}
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(intakePatience): // the holder may be waiting for this client's locks
		}
		switch {
		case in.hasRoom(n):
			return nil
		case in.turns.Load() == turns:
			return sqlerr.New(sqlerr.MemoryLimit, "The long statements of other clients hold all their %d MiB of memory: try again, or see --memory-limit", in.share()>>20)
		}
	}
}

// Release gives back n reserved bytes.
func (s *Sender) Release(n int64) {
	s.intake.budget.Release(n)
	if s.used -= n; s.used == 0 && s.hasTurn {
		s.hasTurn = false
		<-s.intake.turn
	}
}
