// Cancels a statement through ODBC when a line arrives on standard input.
#include <pthread.h>
#include <sql.h>
#include <sqlext.h>
#include <stdio.h>

static void report(SQLSMALLINT type, SQLHANDLE handle) {
  SQLCHAR state[6], message[500];
  SQLINTEGER number;
  SQLGetDiagRec(type, handle, 1, state, &number, message, sizeof message, NULL);
  printf("%d\n", (int)number);
  fprintf(stderr, "%s %s\n", state, message);
}

static void run(SQLHSTMT statement, char *sql) {
  char value[100];
  if (!SQL_SUCCEEDED(SQLExecDirect(statement, (SQLCHAR *)sql, SQL_NTS)) || !SQL_SUCCEEDED(SQLFetch(statement))) {
    report(SQL_HANDLE_STMT, statement);
    return;
  }
  SQLGetData(statement, 1, SQL_C_CHAR, value, sizeof value, NULL);
  puts(value);
}

static void *cancel(void *statement) {
  getchar();
  SQLCancel(statement);
  return NULL;
}

int main(int argc, char **argv) {
  SQLHENV environment;
  SQLHDBC connection;
  SQLHSTMT statement;
  pthread_t canceller;
  SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &environment);
  SQLSetEnvAttr(environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0);
  SQLAllocHandle(SQL_HANDLE_DBC, environment, &connection);
  if (argc != 3 || !SQL_SUCCEEDED(SQLDriverConnect(connection, NULL, (SQLCHAR *)argv[1], SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT))) {
    report(SQL_HANDLE_DBC, connection);
    return 1;
  }
  SQLAllocHandle(SQL_HANDLE_STMT, connection, &statement);
  pthread_create(&canceller, NULL, cancel, statement);
  run(statement, argv[2]);
  pthread_join(canceller, NULL);
  run(statement, "SELECT 'alive'");
  return 0;
}
