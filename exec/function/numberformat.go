package function

import (
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// bindFormatNumber stands in for a FORMAT that goes through a DOUBLE and a
// BIGINT. It leaves locales to the engine.
func bindFormatNumber(s *signature) (sql.Type, evaluator) {
	const longestNumber = 512
	if len(s.args) == 3 {
		return borrowed(1, textAt(2))(s)
	}
	isFloat := s.numberClass(0) == approximate
	return s.textType(longestNumber), func(a *operands) Value {
		places := max(min(a.integer(1), types.DecimalTypeMaxScale), 0)
		if isFloat {
			d, err := new(apd.Decimal).SetFloat64(roundFloat(a.float(0), places, math.RoundToEven))
			if !a.check(err) {
				return nil
			}
			return withThousands(rescale(d, places, apd.RoundHalfUp).Text('f'))
		}
		return withThousands(rescale(a.decimal(0), places, apd.RoundHalfUp).Text('f'))
	}
}

func withThousands(number string) string {
	start := int(truth(strings.HasPrefix(number, "-")))
	for at := start + digitRun(number[start:]) - 3; at > start; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}
