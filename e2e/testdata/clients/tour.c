// Prints what an ODBC application sees of schema.sql. Its arguments are the connection string and the database.
#include <sql.h>
#include <sqlext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static SQLHSTMT s;

static void diagnose(FILE *to, SQLSMALLINT type, SQLHANDLE handle) {
	SQLCHAR state[6] = "", message[500] = "";
	SQLINTEGER number = 0;
	SQLGetDiagRec(type, handle, 1, state, &number, message, sizeof message, NULL);
	fprintf(to, "%d %s %s\n", (int)number, state, to == stderr ? (char *)message : "");
}

#define MUST(call) \
	if (!SQL_SUCCEEDED(call)) fprintf(stderr, "%s\n", #call), diagnose(stderr, SQL_HANDLE_STMT, s), exit(1)
#define TEXT(text) (SQLCHAR *)(text), SQL_NTS
#define NONE NULL, 0

// print shows the open result but for one column, which holds an estimate.
static void print(const char *title, int estimate) {
	SQLSMALLINT columns;
	MUST(SQLNumResultCols(s, &columns));
	printf("-- %s\n", title);
	while (SQL_SUCCEEDED(SQLFetch(s))) {
		for (int i = 1; i <= columns; i++) {
			char value[500] = "";
			SQLLEN length;
			MUST(SQLGetData(s, i, SQL_C_CHAR, value, sizeof value, &length));
			if (i != estimate) printf("%s | ", length == SQL_NULL_DATA ? "NULL" : value);
		}
		printf("\n");
	}
	SQLFreeStmt(s, SQL_CLOSE);
}

static void catalog(const char *db) {
	MUST(SQLTables(s, TEXT(db), NONE, TEXT("%"), TEXT("TABLE,VIEW")));
	print("tables", 0);
	const char *tables[] = {"kinds", "readings", "sites", "daily"};
	for (int i = 0; i < 4; i++) {
		MUST(SQLColumns(s, TEXT(db), NONE, TEXT(tables[i]), TEXT("%")));
		print("columns", 0);
	}
	MUST(SQLPrimaryKeys(s, TEXT(db), NONE, TEXT("readings")));
	print("primary key", 0);
	MUST(SQLForeignKeys(s, NONE, NONE, NONE, TEXT(db), NONE, TEXT("readings")));
	print("foreign keys", 0);
	MUST(SQLStatistics(s, TEXT(db), NONE, TEXT("readings"), SQL_INDEX_ALL, SQL_QUICK));
	print("indexes", 11);
	MUST(SQLSpecialColumns(s, SQL_BEST_ROWID, TEXT(db), NONE, TEXT("readings"), SQL_SCOPE_SESSION, SQL_NULLABLE));
	print("row identifier", 0);
	MUST(SQLProcedures(s, TEXT(db), NONE, TEXT("%")));
	print("procedures", 0);
}

static void values(void) {
	MUST(SQLExecDirect(s, TEXT("SELECT * FROM kinds ORDER BY id")));
	SQLSMALLINT columns, type, digits, nullable;
	SQLNumResultCols(s, &columns);
	for (int i = 1; i <= columns; i++) {
		SQLCHAR name[65];
		SQLULEN size;
		MUST(SQLDescribeCol(s, i, name, sizeof name, NULL, &type, &size, &digits, &nullable));
		printf("%s %d(%lu,%d) %d\n", name, type, (unsigned long)size, digits, nullable);
	}
	print("rows", 0);
	MUST(SQLExecDirect(s, TEXT("SELECT {fn UCASE(code)} FROM sites, readings WHERE site = id AND ts > {ts '2024-10-27 01:00:00.001'}")));
	print("escapes", 0);
}

static void parameters(void) {
	SQL_TIMESTAMP_STRUCT at = {2024, 2, 10, 10, 0, 0, 50000000}, read = {0};
	SQLINTEGER site = 2;
	char kwh[] = "12.345";
	MUST(SQLPrepare(s, TEXT("INSERT INTO readings (ts, site, kwh) VALUES (?, ?, ?)")));
	MUST(SQLBindParameter(s, 1, SQL_PARAM_INPUT, SQL_C_TYPE_TIMESTAMP, SQL_TYPE_TIMESTAMP, 23, 3, &at, 0, NULL));
	MUST(SQLBindParameter(s, 2, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, &site, 0, NULL));
	MUST(SQLBindParameter(s, 3, SQL_PARAM_INPUT, SQL_C_CHAR, SQL_DECIMAL, 8, 3, kwh, sizeof kwh, NULL));
	MUST(SQLExecute(s));
	if (!SQL_SUCCEEDED(SQLExecute(s))) diagnose(stdout, SQL_HANDLE_STMT, s);
	MUST(SQLPrepare(s, TEXT("SELECT ts, kwh FROM readings WHERE ts = ? AND site = ? AND kwh = ?")));
	MUST(SQLExecute(s));
	MUST(SQLFetch(s));
	MUST(SQLGetData(s, 1, SQL_C_TYPE_TIMESTAMP, &read, sizeof read, NULL));
	printf("fraction %u\n", (unsigned)read.fraction);
	SQLFreeStmt(s, SQL_CLOSE);
	SQLFreeStmt(s, SQL_RESET_PARAMS);
	MUST(SQLExecDirect(s, TEXT("DELETE FROM readings WHERE kwh = 12.345")));
	MUST(SQLSetStmtAttr(s, SQL_ATTR_MAX_ROWS, (SQLPOINTER)2, 0));
	MUST(SQLExecDirect(s, TEXT("SELECT id FROM kinds")));
	print("at most two", 0);
}

int main(int argc, char **argv) {
	SQLHENV environment;
	SQLHDBC connection;
	SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &environment);
	SQLSetEnvAttr(environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0);
	SQLAllocHandle(SQL_HANDLE_DBC, environment, &connection);
	if (argc != 3 || !SQL_SUCCEEDED(SQLDriverConnect(connection, NULL, TEXT(argv[1]), NULL, 0, NULL, SQL_DRIVER_NOPROMPT))) {
		diagnose(stderr, SQL_HANDLE_DBC, connection);
		return 1;
	}
	SQLAllocHandle(SQL_HANDLE_STMT, connection, &s);
	MUST(SQLExecDirect(s, TEXT("SET time_zone = '+00:00'")));
	catalog(argv[2]);
	values();
	parameters();
	return 0;
}
