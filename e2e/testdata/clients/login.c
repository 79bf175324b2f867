// Logs in with its first argument and each of the others, and prints the version of TLS or the number of the error.
#include <sql.h>
#include <sqlext.h>
#include <stdio.h>

int main(int argc, char **argv) {
	SQLHENV environment;
	SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &environment);
	SQLSetEnvAttr(environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0);
	for (int i = 2; i < argc; i++) {
		SQLHDBC connection;
		SQLHSTMT s;
		SQLCHAR text[1000] = "", state[6];
		SQLINTEGER number = 0;
		SQLAllocHandle(SQL_HANDLE_DBC, environment, &connection);
		snprintf((char *)text, sizeof text, "%s;%s", argv[1], argv[i]);
		if (!SQL_SUCCEEDED(SQLDriverConnect(connection, NULL, text, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT))) {
			SQLGetDiagRec(SQL_HANDLE_DBC, connection, 1, state, &number, text, sizeof text, NULL);
			printf("%d\n", (int)number);
			continue;
		}
		SQLAllocHandle(SQL_HANDLE_STMT, connection, &s);
		SQLExecDirect(s, (SQLCHAR *)"SHOW STATUS LIKE 'Ssl_version'", SQL_NTS);
		SQLFetch(s);
		SQLGetData(s, 2, SQL_C_CHAR, text, sizeof text, NULL);
		printf("in %s\n", text);
		SQLDisconnect(connection);
	}
	return 0;
}
