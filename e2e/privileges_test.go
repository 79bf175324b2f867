package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

var (
	databasePrivileges = strings.Split("SELECT,INSERT,UPDATE,DELETE,CREATE,DROP,ALTER,INDEX,REFERENCES,TRIGGER,CREATE VIEW,SHOW VIEW,"+
		"CREATE ROUTINE,ALTER ROUTINE,EXECUTE,CREATE TEMPORARY TABLES,LOCK TABLES,EVENT,GRANT OPTION", ",")
	serverPrivileges = strings.Split("USAGE,SUPER,PROCESS,RELOAD,FILE,SHUTDOWN,SHOW DATABASES,CREATE USER,CREATE ROLE,DROP ROLE,CREATE TABLESPACE,"+
		"REPLICATION CLIENT,REPLICATION SLAVE,BACKUP_ADMIN,FLUSH_TABLES,CONNECTION_ADMIN,SYSTEM_VARIABLES_ADMIN", ",")
)

const privilegesSchema = `DROP DATABASE IF EXISTS pv; CREATE DATABASE pv; USE pv;
DROP USER IF EXISTS pv_other, pv_role; CREATE USER IF NOT EXISTS pv_other, pv_owner; CREATE ROLE pv_role; GRANT SELECT ON pv.* TO pv_other; GRANT ALL ON pv.* TO pv_owner;
CREATE TABLE t (id INT PRIMARY KEY, n INT, KEY n (n)); CREATE TABLE u (id INT PRIMARY KEY, m INT); CREATE TABLE spare (id INT);
CREATE DEFINER = pv_owner VIEW v AS SELECT id FROM t; CREATE SQL SECURITY INVOKER VIEW vi AS SELECT id FROM t;
CREATE DEFINER = pv_owner TRIGGER tr BEFORE INSERT ON spare FOR EACH ROW SET @x = 1;
CREATE DEFINER = pv_owner PROCEDURE p() SELECT n FROM t; CREATE PROCEDURE pi_() SQL SECURITY INVOKER SELECT n FROM t`

// privilegeCases give each statement the sets of privileges that are enough for it: "A+B" is one set, and "A|B" two.
var privilegeCases = []struct{ statement, needs, undo string }{
	{"SELECT n FROM t", "SELECT", ""},
	{"SELECT COUNT(*) FROM t", "SELECT", ""},
	{"TABLE t", "SELECT", ""},
	{"SELECT id FROM v", "SELECT", ""},
	{"SELECT id FROM vi", "SELECT", ""},
	{"WITH t AS (SELECT 1) SELECT * FROM pv.t", "SELECT", ""},
	{"WITH pv AS (SELECT 1) SELECT * FROM pv.t", "SELECT", ""},
	{"WITH t AS (SELECT * FROM t) SELECT * FROM t", "SELECT", ""},
	{"SELECT (WITH t AS (SELECT 1) SELECT * FROM t) FROM t", "SELECT", ""},
	{"SELECT * FROM JSON_TABLE('[1]', '$[*]' COLUMNS (a INT PATH '$')) j WHERE a IN (SELECT n FROM t)", "SELECT", ""},
	{"SET @x = (SELECT MAX(n) FROM t)", "SELECT", ""},
	{"DO (SELECT MAX(n) FROM t)", "SELECT", ""},
	{"SHOW VARIABLES WHERE Variable_name = (SELECT MAX(n) FROM t)", "SELECT", ""},
	{"PREPARE s FROM 'SELECT n FROM t'; EXECUTE s", "SELECT", ""},
	{"SELECT n FROM t FOR SHARE", "SELECT", ""},
	{"SELECT n FROM t FOR SHARE NOWAIT", "SELECT", ""},
	{"SELECT n FROM t FOR UPDATE", "SELECT+UPDATE|SELECT+DELETE|SELECT+LOCK TABLES", ""},
	{"SELECT id FROM v FOR UPDATE", "SELECT+UPDATE|SELECT+DELETE|SELECT+LOCK TABLES", ""},
	{"SELECT (SELECT n FROM t LIMIT 1 FOR UPDATE)", "SELECT+UPDATE|SELECT+DELETE|SELECT+LOCK TABLES", ""},
	{"EXPLAIN SELECT n FROM t", "SELECT", ""},
	{"EXPLAIN SELECT id FROM v", "SELECT+SHOW VIEW", ""},
	{"EXPLAIN DELETE FROM t", "DELETE", ""},

	{"INSERT IGNORE INTO t VALUES (1, 1)", "INSERT", ""},
	{"INSERT IGNORE INTO t SELECT * FROM u", "INSERT+SELECT", ""},
	{"INSERT INTO t VALUES (1, 1) ON DUPLICATE KEY UPDATE n = 2", "INSERT+UPDATE", ""},
	{"INSERT INTO t VALUES (1, 1) ON DUPLICATE KEY UPDATE n = (@x := n)", "INSERT+UPDATE+SELECT", ""},
	{"INSERT INTO t VALUES (1, 1) ON DUPLICATE KEY UPDATE n = VALUES(n)", "INSERT+UPDATE+SELECT", ""},
	{"INSERT INTO t VALUES (1, 1) AS given ON DUPLICATE KEY UPDATE n = given.n", "INSERT+UPDATE+SELECT", ""},
	{"REPLACE INTO t VALUES (1, 1)", "INSERT+DELETE", ""},
	{"UPDATE t SET n = 3", "UPDATE", ""},
	{"UPDATE t SET n = n + 1", "UPDATE+SELECT", ""},
	{"UPDATE t SET n = 3 WHERE id = 1", "UPDATE+SELECT", ""},
	{"UPDATE t SET n = 3 ORDER BY n LIMIT 1", "UPDATE+SELECT", ""},
	{"UPDATE t SET n = (SELECT t.id)", "UPDATE+SELECT", ""},
	{"UPDATE t, u SET n = m", "UPDATE+SELECT", ""},
	{"WITH t AS (SELECT 1) UPDATE pv.t SET n = 3", "UPDATE", ""},
	{"DELETE FROM t", "DELETE", ""},
	{"DELETE FROM t WHERE id = 1", "DELETE+SELECT", ""},
	{"DELETE FROM t ORDER BY n LIMIT 1", "DELETE+SELECT", ""},
	{"DELETE t FROM t JOIN u USING (id)", "DELETE+SELECT", ""},
	{"TRUNCATE t", "DROP", ""},

	{"CREATE TABLE made (id INT)", "CREATE", "DROP TABLE made"},
	{"CREATE TABLE made (id INT, KEY ((id + 1)))", "CREATE", "DROP TABLE made"},
	{"CREATE TABLE made LIKE t", "CREATE+SELECT", "DROP TABLE made"},
	{"CREATE TABLE made AS SELECT 1 AS a", "CREATE+INSERT", "DROP TABLE made"},
	{"CREATE TABLE made AS SELECT n FROM t", "CREATE+INSERT+SELECT", "DROP TABLE made"},
	{"CREATE TABLE made (id INT, FOREIGN KEY (id) REFERENCES t (id))", "CREATE+REFERENCES", "DROP TABLE made"},
	{"CREATE TABLE made (id INT REFERENCES t (id))", "CREATE+REFERENCES", "DROP TABLE made"},
	{"CREATE TEMPORARY TABLE own (id INT); INSERT INTO own VALUES (1); UPDATE own SET id = id + 1; SELECT * FROM own; DROP TABLE own", "CREATE TEMPORARY TABLES", ""},
	{"ALTER TABLE t ADD x INT", "ALTER", "ALTER TABLE t DROP x"},
	{"ALTER TABLE t ADD KEY x (n, id)", "ALTER", "ALTER TABLE t DROP KEY x"},
	{"ALTER TABLE t ALTER INDEX n VISIBLE", "ALTER", ""},
	{"ALTER TABLE t COMMENT 'x', LOCK = DEFAULT", "ALTER", ""},
	{"ALTER TABLE u ADD CONSTRAINT fk FOREIGN KEY (id) REFERENCES t (id)", "ALTER+REFERENCES", "ALTER TABLE u DROP FOREIGN KEY fk"},
	{"ALTER TABLE u RENAME made", "ALTER+DROP+CREATE+INSERT", "RENAME TABLE made TO u"},
	{"RENAME TABLE u TO made", "ALTER+DROP+CREATE+INSERT", "RENAME TABLE made TO u"},
	{"CREATE INDEX x ON t (n, id)", "INDEX", "DROP INDEX x ON t"},
	{"DROP INDEX n ON t", "INDEX", "CREATE INDEX n ON t (n)"},
	{"DROP TABLE u", "DROP", "CREATE TABLE u (id INT PRIMARY KEY, m INT)"},
	{"CREATE VIEW made AS SELECT n FROM t", "CREATE VIEW+SELECT", "DROP VIEW made"},
	{"CREATE OR REPLACE VIEW made AS SELECT 1 AS a", "CREATE VIEW+DROP", "DROP VIEW made"},
	{"ALTER VIEW v AS SELECT 1 AS id", "CREATE VIEW+DROP+SUPER", "ALTER VIEW v AS SELECT id FROM t"},
	{"CREATE DEFINER = pv_other VIEW made AS SELECT 1 AS a", "CREATE VIEW+SUPER", "DROP VIEW made"},
	{"DROP VIEW v", "DROP", "CREATE DEFINER = pv_owner VIEW v AS SELECT id FROM t"},
	{"CREATE TRIGGER made BEFORE INSERT ON u FOR EACH ROW DELETE FROM t", "TRIGGER", "DROP TRIGGER made"},
	{"CREATE DEFINER = pv_other TRIGGER made BEFORE INSERT ON u FOR EACH ROW SET @x = 1", "TRIGGER+SUPER", "DROP TRIGGER made"},
	{"DROP TRIGGER tr", "TRIGGER", "CREATE DEFINER = pv_owner TRIGGER tr BEFORE INSERT ON spare FOR EACH ROW SET @x = 1"},
	{"CREATE PROCEDURE made() DELETE FROM t", "CREATE ROUTINE", "DROP PROCEDURE made"},
	{"CREATE DEFINER = pv_other PROCEDURE made() SELECT 1", "CREATE ROUTINE+SUPER", "DROP PROCEDURE made"},
	{"DROP PROCEDURE p", "ALTER ROUTINE", "CREATE DEFINER = pv_owner PROCEDURE p() SELECT n FROM t"},
	{"CALL p()", "EXECUTE", ""},
	{"CALL pi_()", "EXECUTE+SELECT", ""},
	{"CREATE DATABASE IF NOT EXISTS pv", "CREATE", ""},
	{"ALTER DATABASE pv CHARACTER SET utf8mb4", "ALTER", ""},
	{"DROP DATABASE pv", "DROP", privilegesSchema},

	{"ANALYZE TABLE t", "SELECT+INSERT", ""},
	{"OPTIMIZE TABLE u", "SELECT+INSERT", ""},
	{"SHOW CREATE VIEW v", "SHOW VIEW+SELECT", ""},
	{"SHOW CREATE TRIGGER tr", "TRIGGER", ""},
	{"SHOW CREATE PROCEDURE p", "EXECUTE|CREATE ROUTINE|ALTER ROUTINE", ""},
	{"SHOW PROCESSLIST", "USAGE", ""},
	{"SHOW GRANTS", "USAGE", ""},
	{"SHOW GRANTS FOR pv_other", "", ""},
	{"SELECT user FROM mysql.user", "", ""},
	{"SHOW REPLICA STATUS", "REPLICATION CLIENT|SUPER", ""},
	{"SET GLOBAL max_connections = @@max_connections", "SUPER|SYSTEM_VARIABLES_ADMIN", ""},
	{"FLUSH PRIVILEGES", "RELOAD", ""},
	{"FLUSH TABLES", "RELOAD|FLUSH_TABLES", ""},
	{"FLUSH TABLES WITH READ LOCK; UNLOCK TABLES", "RELOAD|FLUSH_TABLES", ""},
	{"LOCK TABLES t READ; UNLOCK TABLES", "LOCK TABLES+SELECT", ""},

	{"CREATE USER pv_new", "CREATE USER", "DROP USER pv_new"},
	{"ALTER USER pv_other IDENTIFIED BY ''", "CREATE USER", ""},
	{"DROP USER pv_other", "CREATE USER", "CREATE USER pv_other; GRANT SELECT ON pv.* TO pv_other"},
	{"CREATE ROLE pv_new", "CREATE USER|CREATE ROLE", "DROP ROLE pv_new"},
	{"DROP ROLE pv_role", "CREATE USER|DROP ROLE", "CREATE ROLE pv_role"},
	{"DROP ROLE pv_other", "CREATE USER", "CREATE USER pv_other; GRANT SELECT ON pv.* TO pv_other"},
	{"GRANT pv_role TO pv_other", "SUPER", ""},
	{"REVOKE pv_role FROM pv_other", "SUPER", ""},
	{"GRANT SELECT ON pv.* TO pv_other", "SELECT+GRANT OPTION", ""},
	{"GRANT INSERT ON pv.t TO pv_other", "INSERT+GRANT OPTION", ""},
	{"GRANT EXECUTE ON PROCEDURE pv.p TO pv_other", "EXECUTE+GRANT OPTION", ""},
	{"GRANT PROCESS ON *.* TO pv_other", "", ""},
	{"GRANT BACKUP_ADMIN ON *.* TO pv_other", "", ""},
	{"REVOKE SELECT ON pv.* FROM pv_other", "SELECT+GRANT OPTION", "GRANT SELECT ON pv.* TO pv_other"},
	{"REVOKE ALL, GRANT OPTION FROM pv_other", "CREATE USER", "GRANT SELECT ON pv.* TO pv_other"},
}

func TestPrivileges(t *testing.T) {
	t.Parallel()
	checkPrivileges(t, sqltest.Start(t, cqsql.Config{}).Address)
}

// TestPrivilegesOnMySQL shows that the table is MySQL's. It runs alone, as it locks the whole of the server that the tests share.
func TestPrivilegesOnMySQL(t *testing.T) {
	checkPrivileges(t, realMySQL(t).Address)
}

// checkPrivileges tries each statement with each single privilege, with each set that is enough, and with each of those less one.
func checkPrivileges(t *testing.T, address string) {
	root := sqltest.Dial(t, address, "root", "", "")
	root.Exec(privilegesSchema)
	defer root.Exec("DROP DATABASE pv")
	clients := map[string]*sqltest.Client{}
	clientWith := func(privileges []string) *sqltest.Client {
		key := strings.Join(privileges, "+")
		if clients[key] == nil {
			clients[key] = holderOf(t, root, address, len(clients), privileges)
		}
		return clients[key]
	}
	denials := []int{1044, 1045, 1142, 1143, 1227, 1305, 1345, 1370}
	for _, c := range privilegeCases {
		var enough, tried [][]string
		for _, single := range slices.Concat(databasePrivileges, serverPrivileges) {
			tried = append(tried, []string{single})
		}
		for needs := range strings.SplitSeq(c.needs, "|") {
			set := strings.Split(needs, "+")
			if enough = append(enough, set); len(set) > 1 {
				tried = append(tried, set)
			}
			for i := 0; len(set) > 2 && i < len(set); i++ {
				tried = append(tried, slices.Delete(slices.Clone(set), i, i+1))
			}
		}
		for _, held := range tried {
			_, err := clientWith(held).Try(c.statement)
			if slices.ContainsFunc(enough, func(set []string) bool {
				return !slices.ContainsFunc(set, func(p string) bool { return p != "USAGE" && !slices.Contains(held, p) })
			}) {
				assert.NoError(t, err, "%s with %v", c.statement, held)
			} else {
				assert.Contains(t, denials, sqltest.Number(err), "%s with %v: %v", c.statement, held, err)
			}
			if err == nil && c.undo != "" {
				root.Exec(c.undo)
				if c.undo == privilegesSchema {
					clientWith(held).Exec("USE pv")
				}
			}
		}
	}
}

// holderOf connects as a new account with some privileges. One on a table that no statement names lets it use the database.
func holderOf(t *testing.T, root *sqltest.Client, address string, number int, privileges []string) *sqltest.Client {
	name := fmt.Sprint("pv_", number)
	root.Exec("CREATE USER " + name + "; GRANT CREATE ON pv.unused TO " + name)
	for _, privilege := range privileges {
		level := "*.*"
		if slices.Contains(databasePrivileges, privilege) {
			level = "pv.*"
		}
		root.Exec("GRANT " + privilege + " ON " + level + " TO " + name)
	}
	return sqltest.Dial(t, address, name, "", "pv")
}
