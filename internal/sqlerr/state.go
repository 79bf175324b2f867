package sqlerr

import "slices"

// State returns the SQLSTATE that MySQL sends with the number.
func (c Code) State() string {
	for state, codes := range states {
		if slices.Contains(codes, c) {
			return state
		}
	}
	return "HY000"
}

var states = map[string][]Code{
	"01000": {TooFewFields, TooManyFields, DataTruncated},
	"02000": {NoData},
	"08004": {TooManyConnections},
	"08S01": {BadHandshake, UnknownCommand, ShuttingDown, PacketTooLarge, PacketsOutOfOrder},
	"0A000": {NoMultipleResults, NotInProcedure, NotInTrigger, ResultInTrigger},
	"0K000": {NoActiveHandler},
	"20000": {CaseNotFound},
	"21000": {SelectColumnCount, OperandColumns, SubqueryRows},
	"21S01": {ValueCount},
	"22001": {DataTooLong},
	"22003": {OutOfRange, ValueOutOfRange},
	"22007": {BadValue},
	"22008": {1441},
	"22012": {1365},
	"22032": {3140, 3141, 3146},
	"22035": {3665},
	"23000": {NullNotAllowed, AmbiguousColumn, DuplicateKey, RowIsReferenced, NoReferencedRow},
	"24000": {CursorOpen, CursorNotOpen},
	"25001": {TransactionInProgress},
	"25006": {ReadOnlyTransaction},
	"28000": {AccessDenied},
	"2F003": {1303},
	"3D000": {NoDatabaseSelected},
	"40001": {Deadlock},
	"42000": {
		DatabaseAccessDenied, UnknownDatabase, NotInGroupBy, NameTooLong, DuplicateIndex, BadColumnSpecifier,
		Syntax, EmptyQuery, DuplicateAlias, InvalidDefault, MultiplePrimaryKeys, KeyTooLong, UnknownKeyColumn,
		BadAutoIncrement, CannotDrop, WrongName, ColumnTwice, MixedAggregation, NoSuchGrant, TableAccessDenied,
		KeyNeedsLength, TooManyRows, PrivilegeNeeded, BadVariableValue, NotSupported, ProcedureExists,
		DoesNotExist, ProcedureArguments, GrantNeedsUser, TooManyPrepared, ParameterCount, TruncateReferenced,
		LocalFileDisabled, DerivedNeedsAlias, 1239, 1250, 1253, 1280, 1425, 1426, 1427, 3152, 3154, UnknownCharset, CollationMismatch,
		NoSuchLabel, LabelRedefined, UndefinedCondition, UndefinedCursor, UndeclaredVariable, DuplicateParameter,
		DuplicateVariable, DuplicateCondition, DuplicateCursor, BadSQLState, ArgumentNotVariable,
	},
	"42S01": {TableExists},
	"42S02": {UnknownTable, NoSuchTable},
	"42S21": {DuplicateColumn},
	"42S22": {UnknownColumn},
	"70100": {Interrupted},
}
