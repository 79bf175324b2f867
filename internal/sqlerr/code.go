package sqlerr

// Code is an error number. Below 5000 the numbers are MySQL's.
type Code uint16

// The error numbers, in order.
const (
	DatabaseExists         Code = 1007
	NoDatabaseToDrop       Code = 1008
	DiskFull               Code = 1021
	StorageFailed          Code = 1030
	TooManyConnections     Code = 1040
	BadHandshake           Code = 1043
	DatabaseAccessDenied   Code = 1044
	AccessDenied           Code = 1045
	NoDatabaseSelected     Code = 1046
	UnknownCommand         Code = 1047
	NullNotAllowed         Code = 1048
	UnknownDatabase        Code = 1049
	TableExists            Code = 1050
	UnknownTable           Code = 1051
	AmbiguousColumn        Code = 1052
	ShuttingDown           Code = 1053
	UnknownColumn          Code = 1054
	NotInGroupBy           Code = 1055
	NameTooLong            Code = 1059
	DuplicateColumn        Code = 1060
	DuplicateIndex         Code = 1061
	DuplicateKey           Code = 1062
	BadColumnSpecifier     Code = 1063
	Syntax                 Code = 1064
	EmptyQuery             Code = 1065
	DuplicateAlias         Code = 1066
	InvalidDefault         Code = 1067
	MultiplePrimaryKeys    Code = 1068
	KeyTooLong             Code = 1071
	UnknownKeyColumn       Code = 1072
	BadAutoIncrement       Code = 1075
	FileExists             Code = 1086
	CannotDrop             Code = 1091
	UnknownThread          Code = 1094
	KillDenied             Code = 1095
	WrongName              Code = 1103
	Unknown                Code = 1105
	ColumnTwice            Code = 1110
	TooManyTables          Code = 1116
	TooManyColumns         Code = 1117
	ValueCount             Code = 1136
	MixedAggregation       Code = 1140
	NoSuchGrant            Code = 1141
	TableAccessDenied      Code = 1142
	NoSuchTable            Code = 1146
	PacketTooLarge         Code = 1153
	PacketsOutOfOrder      Code = 1156
	KeyNeedsLength         Code = 1170
	TooManyRows            Code = 1172
	CommitFailed           Code = 1180
	UnknownVariable        Code = 1193
	TransactionTooLarge    Code = 1197
	LockWaitTimeout        Code = 1205
	WrongArguments         Code = 1210
	Deadlock               Code = 1213
	SelectColumnCount      Code = 1222
	PrivilegeNeeded        Code = 1227
	SessionVariable        Code = 1228
	GlobalVariable         Code = 1229
	BadVariableValue       Code = 1231
	NotSupported           Code = 1235
	ReadOnlyVariable       Code = 1238
	OperandColumns         Code = 1241
	SubqueryRows           Code = 1242
	UnknownStatement       Code = 1243
	TooFewFields           Code = 1261
	TooManyFields          Code = 1262
	OutOfRange             Code = 1264
	DataTruncated          Code = 1265
	UnknownCollation       Code = 1273
	NotUpdatable           Code = 1288
	OptionPrevents         Code = 1290
	BadValue               Code = 1292
	NotPreparable          Code = 1295
	UnknownTimeZone        Code = 1298
	ResultTooLarge         Code = 1301
	ProcedureExists        Code = 1304
	DoesNotExist           Code = 1305
	NoSuchLabel            Code = 1308
	LabelRedefined         Code = 1309
	NoMultipleResults      Code = 1312
	NotInProcedure         Code = 1314
	Interrupted            Code = 1317
	ProcedureArguments     Code = 1318
	UndefinedCondition     Code = 1319
	UndefinedCursor        Code = 1324
	CursorOpen             Code = 1325
	CursorNotOpen          Code = 1326
	UndeclaredVariable     Code = 1327
	FetchCount             Code = 1328
	NoData                 Code = 1329
	DuplicateParameter     Code = 1330
	DuplicateVariable      Code = 1331
	DuplicateCondition     Code = 1332
	DuplicateCursor        Code = 1333
	NotInTrigger           Code = 1336
	CaseNotFound           Code = 1339
	InvalidView            Code = 1356
	TriggerExists          Code = 1359
	NoSuchTrigger          Code = 1360
	NoDefault              Code = 1364
	IncorrectValue         Code = 1366
	TooManyPlaceholders    Code = 1390
	AccountOperationFailed Code = 1396
	DataTooLong            Code = 1406
	BadSQLState            Code = 1407
	GrantNeedsUser         Code = 1410
	TableRedefined         Code = 1412
	ArgumentNotVariable    Code = 1414
	ResultInTrigger        Code = 1415
	NoOpenCursor           Code = 1421
	CommitInTrigger        Code = 1422
	TooDeep                Code = 1436
	TableInUse             Code = 1442
	NoSuchDefiner          Code = 1449
	RowIsReferenced        Code = 1451
	NoReferencedRow        Code = 1452
	RecursionLimit         Code = 1456
	TooManyPrepared        Code = 1461
	ViewRecursion          Code = 1462
	AutoIncrementExhausted Code = 1467
	WrongValue             Code = 1525
	QueryExists            Code = 1537
	NoSuchQuery            Code = 1539
	TransactionInProgress  Code = 1568
	ParameterCount         Code = 1582
	SignalledWarning       Code = 1642
	SignalledNotFound      Code = 1643
	SignalledException     Code = 1644
	NoActiveHandler        Code = 1645
	SignalNeedsState       Code = 1646
	ItemTooLong            Code = 1648
	ValueOutOfRange        Code = 1690
	TruncateReferenced     Code = 1701
	ReadOnlyTransaction    Code = 1792
	Internal               Code = 1815
	DuplicateForeignKey    Code = 1826
	MalformedPacket        Code = 1835
	CascadeTooDeep         Code = 3008
	StatementTimeout       Code = 3024
	AccountLocked          Code = 3118
	TLSRequired            Code = 3159
	MemoryLimit            Code = 3170
	LockNoWait             Code = 3572
	RecursionAborted       Code = 3636
	DropReferenced         Code = 3730
	CheckViolated          Code = 3819
	DuplicateCheck         Code = 3822
	LocalFileDisabled      Code = 3948
	IdleTooLong            Code = 4031
	WindowInFuture         Code = 5100
	WindowNotSettled       Code = 5101
	HistoryExpired         Code = 5102
)

// State returns the SQLSTATE that MySQL sends with the number.
func (c Code) State() string {
	switch c {
	case TooFewFields, TooManyFields, DataTruncated:
		return "01000"
	case NoData:
		return "02000"
	case TooManyConnections:
		return "08004"
	case BadHandshake, UnknownCommand, ShuttingDown, PacketTooLarge, PacketsOutOfOrder:
		return "08S01"
	case NoMultipleResults, NotInProcedure, NotInTrigger, ResultInTrigger:
		return "0A000"
	case NoActiveHandler:
		return "0K000"
	case CaseNotFound:
		return "20000"
	case SelectColumnCount, OperandColumns, SubqueryRows:
		return "21000"
	case ValueCount:
		return "21S01"
	case DataTooLong:
		return "22001"
	case OutOfRange, ValueOutOfRange:
		return "22003"
	case BadValue:
		return "22007"
	case NullNotAllowed, AmbiguousColumn, DuplicateKey, RowIsReferenced, NoReferencedRow:
		return "23000"
	case CursorOpen, CursorNotOpen:
		return "24000"
	case TransactionInProgress:
		return "25001"
	case ReadOnlyTransaction:
		return "25006"
	case AccessDenied:
		return "28000"
	case NoDatabaseSelected:
		return "3D000"
	case Deadlock:
		return "40001"
	case DatabaseAccessDenied, UnknownDatabase, NotInGroupBy, NameTooLong, DuplicateIndex, BadColumnSpecifier,
		Syntax, EmptyQuery, DuplicateAlias, InvalidDefault, MultiplePrimaryKeys, KeyTooLong, UnknownKeyColumn,
		BadAutoIncrement, CannotDrop, WrongName, ColumnTwice, MixedAggregation, NoSuchGrant, TableAccessDenied,
		KeyNeedsLength, TooManyRows, PrivilegeNeeded, BadVariableValue, NotSupported, ProcedureExists,
		DoesNotExist, ProcedureArguments, GrantNeedsUser, TooManyPrepared, ParameterCount, TruncateReferenced,
		LocalFileDisabled:
		return "42000"
	case NoSuchLabel, LabelRedefined, UndefinedCondition, UndefinedCursor, UndeclaredVariable, DuplicateParameter,
		DuplicateVariable, DuplicateCondition, DuplicateCursor, BadSQLState, ArgumentNotVariable:
		return "42000"
	case TableExists:
		return "42S01"
	case UnknownTable, NoSuchTable:
		return "42S02"
	case DuplicateColumn:
		return "42S21"
	case UnknownColumn:
		return "42S22"
	case Interrupted:
		return "70100"
	default:
		return "HY000"
	}
}
