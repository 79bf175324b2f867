# Programs that were stored with no definer have the privileges that all share who could have written them.

CALL shop.steal()
----
error 1142: no known definer

CALL shop.promote()
----
error 1044

CALL shop.takeover()
----
error 1227

INSERT INTO shop.t VALUES (1)
----
error 1142

@ann login ann
CALL shop.steal()
----
error 1142

@ann
CALL shop.honest(); SELECT n FROM shop.v
----
1

# Only root could have written these. A procedure still has no more than its caller.
@clerk login clerk
INSERT INTO own.t VALUES (1)

@clerk
CALL own.reveal()
----
error 1142

CALL own.reveal(); SELECT n FROM own.log
----
7
8

# The DEFINER that was written is not shown, so that no dump makes it true.
SELECT definer, security_type FROM information_schema.routines WHERE routine_name = 'steal'
----
 | DEFINER

# Accounts that come and go later change nothing.
DROP USER ann; CREATE USER backups; GRANT SELECT, LOCK TABLES, SHOW VIEW, TRIGGER ON *.* TO backups; INSERT INTO own.t VALUES (2)

INSERT INTO shop.t VALUES (1)
----
error 1142

CALL shop.steal()
----
error 1142
