package function

import "github.com/cqsql/cqsql/internal/sqlerr"

// MySQL's numbers for the errors and warnings that only functions raise.
const (
	corruptCompressed  sqlerr.Code = 1259
	invalidCharacters  sqlerr.Code = 1300
	divisionByZero     sqlerr.Code = 1365
	wrongValueForType  sqlerr.Code = 1411
	scaleTooBig        sqlerr.Code = 1425
	precisionTooBig    sqlerr.Code = 1426
	scaleOverPrecision sqlerr.Code = 1427
	datetimeOverflow   sqlerr.Code = 1441
	badLockName        sqlerr.Code = 3057
	lockDeadlock       sqlerr.Code = 3058
	invalidDocument    sqlerr.Code = 3141
	documentTooDeep    sqlerr.Code = 3157
	badRangeFrame      sqlerr.Code = 3587
	regexpArgument     sqlerr.Code = 3685
	regexpIndex        sqlerr.Code = 3686
	regexpSyntax       sqlerr.Code = 3688
	regexpTooBig       sqlerr.Code = 3700
	lockNameTooLong    sqlerr.Code = 4163
)
