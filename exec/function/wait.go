package function

import (
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const forever = time.Duration(math.MaxInt64)

// These take as long as they are told to, and end at once when killed.
var waitFunctions = []definition{
	{"SLEEP", 1, 1, returns(types.Int64, sleep), neverNull | varying, nil},
	{"BENCHMARK", 2, 2, returns(types.Int64, benchmark), varying, nil},
}

// waitOf returns so many seconds, or forever for a negative or a huge number.
func waitOf(seconds float64) time.Duration {
	if seconds < 0 || seconds >= forever.Seconds()-1 {
		return forever
	}
	return time.Duration(seconds * float64(time.Second))
}

func sleep(a *operands) Value {
	v := a.optional(0)
	seconds := convert(a, 0, v, toFloat)
	if v == nil || seconds < 0 {
		return a.fail(sqlerr.WrongArguments, "Incorrect arguments to sleep.")
	}
	select {
	case <-time.After(waitOf(seconds)):
	case <-a.ctx.Done():
		a.alive()
	}
	return int64(0)
}

func benchmark(a *operands) Value {
	count := a.integer(0)
	if count < 0 {
		return a.reject(wrongValueForType, "Incorrect count value: '%d' for function benchmark", count)
	}
	for ; count > 0 && a.alive(); count-- {
		a.optional(1)
	}
	return int64(0)
}
