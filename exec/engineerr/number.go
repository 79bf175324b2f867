// Package engineerr gives go-mysql-server's errors the numbers that MySQL has
// for them. The engine sends most as 1105, which drivers take for a passing
// fault of the connection. It serves the server and is not a supported API.
package engineerr

import (
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer/analyzererrors"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	kinds "gopkg.in/src-d/go-errors.v1"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Number returns one of the engine's errors with its number, or else as 1105.
func Number(err error) *sqlerr.Error {
	if kinded, ok := errors.AsType[*kinds.Error](err); ok {
		if duplicate, ok := errors.AsType[sql.UniqueKeyError](kinded.Cause()); ok {
			return sqlerr.New(sqlerr.DuplicateKey, "%v", duplicate)
		}
		if sql.ErrFullTextNotSupported.Is(kinded) || sql.ErrFullTextDatabaseNotSupported.Is(kinded) {
			return sqlerr.New(sqlerr.NotSupported, "Full-text, spatial and vector indexes are not supported")
		}
		for _, entry := range numbers {
			for _, kind := range entry.kinds {
				if kind.Is(kinded) {
					return sqlerr.New(entry.code, "%v", err)
				}
			}
		}
	}
	if signalled, ok := errors.AsType[*mysql.SQLError](err); ok {
		numbered := sqlerr.New(sqlerr.Code(signalled.Num), "%s", signalled.Message)
		if signalled.State != mysql.SSUnknownSQLState {
			numbered.State = signalled.State
		}
		return numbered
	}
	for start, code := range byMessage {
		if strings.HasPrefix(err.Error(), start) {
			return sqlerr.New(code, "%v", err)
		}
	}
	return sqlerr.New(sqlerr.Code(sql.CastSQLError(err).Num), "%v", err)
}

// byMessage has the beginnings of errors that are of no kind.
var byMessage = map[string]sqlerr.Code{
	"DATETIME supports precision": 1426, "TIMESTAMP supports precision": 1426, "can't create a PROCEDURE from within": 1303,
	"The oneOrAll argument": 3154, "missing value for JSON_TABLE column": 3665, "column ordinal out of range": sqlerr.UnknownColumn,
	"Too big precision": 1426, "Too big scale": 1425, "Scale ": 1427, "expected resolved table": sqlerr.WrongObject,
	"expected insert destination":                              sqlerr.NotUpdatable,
	"delete from with explicit target tables does not support": sqlerr.NotSupported, "multiple databases specified as delete": sqlerr.NotSupported,
}

type numbered struct {
	code  sqlerr.Code
	kinds []*kinds.Kind
}

func as(code sqlerr.Code, kinds ...*kinds.Kind) numbered { return numbered{code, kinds} }

// numbers has the kinds that sql.CastSQLError lacks or gets wrong.
var numbers = []numbered{
	as(sqlerr.DatabaseAccessDenied, sql.ErrDatabaseAccessDeniedForUser, analyzererrors.ErrReadOnlyDatabase),
	as(sqlerr.NoDatabaseSelected, sql.ErrNoDatabaseSelected),
	as(sqlerr.TableExists, sql.ErrTableAlreadyExists, sql.ErrExistingView),
	as(sqlerr.UnknownTable, sql.ErrUnknownTable, sql.ErrViewDoesNotExist),
	as(sqlerr.AmbiguousColumn, sql.ErrAmbiguousColumnName, sql.ErrAmbiguousColumnOrAliasName, sql.ErrAmbiguousColumnInOrderBy),
	as(sqlerr.UnknownColumn, sql.ErrColumnNotFound, sql.ErrTableColumnNotFound, sql.ErrMisusedAlias),
	as(sqlerr.NotInGroupBy, analyzererrors.ErrValidationGroupBy, analyzererrors.ErrValidationGroupByOrderBy),
	as(sqlerr.NameTooLong, sql.ErrIdentifierIsTooLong, sql.ErrInvalidIdentifier),
	as(sqlerr.DuplicateColumn, sql.ErrColumnExists, sql.ErrDuplicateColumn),
	as(sqlerr.DuplicateIndex, sql.ErrDuplicateKey, sql.ErrIndexIDAlreadyRegistered),
	as(sqlerr.BadColumnSpecifier, sql.ErrInvalidColumnSpecifier),
	as(sqlerr.Syntax, sql.ErrSyntaxError, sql.ErrInvalidSyntax, sql.ErrUnboundPreparedStatementVariable),
	as(sqlerr.DuplicateAlias, sql.ErrDuplicateAliasOrTable),
	as(sqlerr.InvalidDefault, sql.ErrInvalidColumnDefaultValue, sql.ErrIncompatibleDefaultType),
	as(sqlerr.UnknownKeyColumn, sql.ErrUnknownIndexColumn),
	as(sqlerr.BadAutoIncrement, sql.ErrInvalidAutoIncCols),
	as(sqlerr.CannotDrop, sql.ErrIndexNotFound, sql.ErrForeignKeyNotFound),
	as(sqlerr.ValueCount, sql.ErrColValCountMismatch, sql.ErrInsertIntoMismatchValueCount),
	as(sqlerr.NoSuchGrant, sql.ErrRevokeUserDoesNotExist, sql.ErrShowGrantsUserDoesNotExist),
	as(sqlerr.TableAccessDenied, sql.ErrTableAccessDeniedForUser, sql.ErrPrivilegeCheckFailed),
	as(sqlerr.KeyNeedsLength, sql.ErrInvalidBlobTextKey),
	as(sqlerr.TooManyRows, sql.ErrMoreThanOneRow),
	as(sqlerr.UnknownVariable, sql.ErrUnknownSystemVariable),
	as(sqlerr.WrongArguments, sql.ErrInvalidArgument, sql.ErrInvalidArgumentType, sql.ErrInvalidArgumentDetails),
	as(sqlerr.SelectColumnCount, sql.ErrColumnNumberDoesNotMatch, planbuilder.ErrUnionSchemasDifferentLength),
	as(sqlerr.SessionVariable, sql.ErrSystemVariableSessionOnly),
	as(sqlerr.GlobalVariable, sql.ErrSystemVariableGlobalOnly),
	as(sqlerr.BadVariableValue, sql.ErrInvalidSystemVariableValue),
	as(sqlerr.NotSupported, sql.ErrUnsupportedFeature, sql.ErrUnsupportedSyntax, sql.ErrAsOfNotSupported),
	as(sqlerr.ReadOnlyVariable, sql.ErrSystemVariableReadOnly),
	as(sqlerr.OutOfRange, sql.ErrValueOutOfRange, types.ErrConvertToDecimalLimit, types.ErrConvertingToYear),
	as(sqlerr.DataTruncated, types.ErrDataTruncatedForColumn, types.ErrDataTruncatedForColumnAtRow, types.ErrConvertingToEnum,
		sql.ErrInvalidSetValue, sql.ErrConvertingToSet),
	as(sqlerr.UnknownCollation, sql.ErrCollationUnknown),
	as(sqlerr.NotUpdatable, plan.ErrInsertIntoNotSupported, plan.ErrReplaceIntoNotSupported, plan.ErrUpdateNotSupported,
		plan.ErrUpdateForTableNotSupported, plan.ErrDeleteFromNotSupported),
	as(sqlerr.BadValue, types.ErrConvertingToTime, types.ErrConvertingToTimeOutOfRange, types.ErrConvertingToTimeType, sql.ErrTruncatedIncorrect),
	as(sqlerr.UnknownTimeZone, sql.ErrInvalidTimeZone),
	as(sqlerr.ProcedureExists, sql.ErrStoredProcedureAlreadyExists),
	as(sqlerr.DoesNotExist, sql.ErrStoredProcedureDoesNotExist, sql.ErrFunctionNotFound, sql.ErrTableFunctionNotFound),
	as(sqlerr.ProcedureArguments, sql.ErrCallIncorrectParameterCount),
	as(sqlerr.InvalidView, sql.ErrInvalidRefInView),
	as(sqlerr.NoSuchTrigger, sql.ErrTriggerDoesNotExist),
	as(sqlerr.NoDefault, sql.ErrInsertIntoNonNullableDefaultNullColumn),
	as(sqlerr.IncorrectValue, types.ErrConvertingToDecimal, types.ErrBadCharsetString),
	as(sqlerr.AccountOperationFailed, sql.ErrUserCreationFailure, sql.ErrUserAlterFailure, sql.ErrUserDeletionFailure,
		sql.ErrRoleCreationFailure, sql.ErrRoleDeletionFailure),
	as(sqlerr.DataTooLong, types.ErrLengthBeyondLimit),
	as(sqlerr.GrantNeedsUser, sql.ErrGrantUserDoesNotExist),
	as(sqlerr.TableInUse, sql.ErrTriggerTableInUse),
	as(sqlerr.RecursionLimit, sql.ErrProcedureRecursiveCall),
	as(sqlerr.ParameterCount, sql.ErrInvalidArgumentNumber),
	as(sqlerr.ValueOutOfRange, expression.ErrIntDivDataOutOfRange),
	as(sqlerr.TruncateReferenced, sql.ErrTruncateReferencedFromForeignKey),
	as(sqlerr.DuplicateForeignKey, sql.ErrForeignKeyDuplicateName),
	as(sqlerr.CascadeTooDeep, sql.ErrForeignKeyDepthLimit),
	as(sqlerr.RecursionAborted, sql.ErrCteRecursionLimitExceeded),
	as(sqlerr.DropReferenced, sql.ErrForeignKeyDropTable),
	as(sqlerr.CheckViolated, sql.ErrCheckConstraintViolated),
	as(sqlerr.GeneratedValue, sql.ErrGeneratedColumnValue),
	as(sqlerr.DuplicateCheck, sql.ErrDuplicateCheckName),

	// The rarer ones, which nothing else raises.
	as(1048, sql.ErrColumnDefaultReturnedNull),
	as(1060, sql.ErrAddForeignKeyDuplicateColumn),
	as(1074, types.ErrLengthTooLarge),
	as(1096, sql.ErrNoTablesUsed),
	as(1111, sql.ErrAggregationUnsupported),
	as(1170, sql.ErrCollationNotSupportedOnUniqueTextIndex, sql.ErrForeignKeyTextBlob),
	as(1215, sql.ErrStoredGeneratedColumnForeignKeyConflict),
	as(1235, plan.ErrNoReplicationController),
	as(1239, sql.ErrForeignKeyColumnCountMismatch),
	as(1250, planbuilder.ErrQualifiedOrderBy),
	as(1253, types.ErrBinaryCollation),
	as(1280, sql.ErrInvalidIndexName),
	as(1291, sql.ErrDuplicateEntrySet),
	as(1347, sql.ErrExpectedTableFoundView),
	as(1353, sql.ErrColumnCountMismatch, sql.ErrInvalidColumnNumber),
	as(1362, sql.ErrInvalidUpdateInAfterTrigger, sql.ErrInvalidUpdateOfOldRow),
	as(1411, sql.ErrUuidUnableToParse),
	as(1452, sql.ErrForeignKeyNotResolved),
	as(1470, sql.ErrUserHostTooLong, sql.ErrUserNameTooLong),
	as(1553, sql.ErrForeignKeyDropIndex),
	as(1828, sql.ErrForeignKeyDropColumn),
	as(1830, sql.ErrForeignKeySetNullNonNullable),
	as(3106, sql.ErrVirtualColumnPrimaryKey),
	as(3140, sql.ErrInvalidJson),
	as(3146, sql.ErrInvalidJSONArgument),
	as(3152, sql.ErrJSONIndex),
	as(3523, sql.ErrGrantRevokeRoleDoesNotExist),
	as(3568, sql.ErrUnresolvedTableLock),
	as(3573, sql.ErrRecursiveCTEMissingUnion),
	as(3579, sql.ErrUnknownWindowName),
	as(3580, sql.ErrCircularWindowInheritance),
	as(3582, sql.ErrCannotCopyWindowFrame),
	as(3583, sql.ErrInvalidWindowInheritance),
	as(3593, sql.ErrWindowUnsupported),
	as(3619, sql.ErrGrantRevokeIllegalPrivilege),
	as(3766, sql.ErrDropColumnReferencedInDefault),
	as(3767, sql.ErrInvalidDefaultValueOrder),
	as(3772, sql.ErrColumnDefaultUserVariable),
	as(3780, sql.ErrForeignKeyColumnTypeMismatch, sql.ErrForeignKeyTypeChange),
	as(3814, sql.ErrInvalidConstraintFunctionNotSupported),
	as(3815, sql.ErrInvalidConstraintSubqueryNotSupported),
	as(3940, sql.ErrUnknownConstraint),
	as(3959, sql.ErrCheckConstraintInvalidatedByColumnAlter),
	as(4114, sql.ErrRecursiveCTENotUnion),
	as(6125, sql.ErrForeignKeyMissingReferenceIndex),
}
