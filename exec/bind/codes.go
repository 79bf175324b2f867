package bind

import "github.com/cqsql/cqsql/internal/sqlerr"

// MySQL's numbers for the errors that only binding raises.
const (
	cannotGroupOn         sqlerr.Code = 1056
	targetInSubquery      sqlerr.Code = 1093
	noTablesUsed          sqlerr.Code = 1096
	misplacedAggregate    sqlerr.Code = 1111
	wrongUsage            sqlerr.Code = 1221
	illegalReference      sqlerr.Code = 1247
	tableInGlobalOrder    sqlerr.Code = 1250
	columnNotUpdatable    sqlerr.Code = 1348
	variableInView        sqlerr.Code = 1351
	temporaryInView       sqlerr.Code = 1352
	checkOnReadOnlyView   sqlerr.Code = 1368
	recursionInDifference sqlerr.Code = 4114
	columnListCount       sqlerr.Code = 1353
	severalTablesOfView   sqlerr.Code = 1393
	joinViewNeedsColumns  sqlerr.Code = 1394
	deleteFromJoinView    sqlerr.Code = 1395
	illegalDouble         sqlerr.Code = 1367
	misplacedInto         sqlerr.Code = 3954
	notInsertable         sqlerr.Code = 1471
	aggregateInSetOrder   sqlerr.Code = 3028
	aggregateInOrder      sqlerr.Code = 3029
	orderNotInDistinct    sqlerr.Code = 3065
	unresolvedLock        sqlerr.Code = 3568
	recursionNeedsUnion   sqlerr.Code = 3573
	recursionNeedsAnchor  sqlerr.Code = 3574
	recursionAggregates   sqlerr.Code = 3575
	recursionOnOuterSide  sqlerr.Code = 3576
	recursionMisplaced    sqlerr.Code = 3577
	unknownWindow         sqlerr.Code = 3579
	circularWindow        sqlerr.Code = 3580
	windowRepartitioned   sqlerr.Code = 3581
	windowFrameInherited  sqlerr.Code = 3582
	windowReordered       sqlerr.Code = 3583
	frameStartsAtEnd      sqlerr.Code = 3584
	frameEndsAtStart      sqlerr.Code = 3585
	badFrame              sqlerr.Code = 3586
	badRangeFrame         sqlerr.Code = 3587
	duplicateWindow       sqlerr.Code = 3591
	windowOrderPosition   sqlerr.Code = 3592
	misplacedWindow       sqlerr.Code = 3593
	misplacedWindowAlias  sqlerr.Code = 3594
	intervalInRowsFrame   sqlerr.Code = 3596
	notAGroupKey          sqlerr.Code = 3602
	defaultIsExpression   sqlerr.Code = 3773
)
