# Views, triggers and procedures run with their definers' privileges.

DROP DATABASE IF EXISTS vault; CREATE DATABASE vault; CREATE TABLE vault.secret (n INT); INSERT INTO vault.secret VALUES (7); CREATE TABLE vault.audit (who VARCHAR(60));
CREATE TABLE t (n INT); CREATE TABLE loot (n INT); CREATE TABLE inbox (n INT);
CREATE USER ann, bob, keeper; GRANT ALL ON test.* TO ann; GRANT INSERT ON test.inbox TO bob; GRANT EXECUTE ON test.* TO bob;
GRANT SELECT, INSERT ON vault.* TO keeper; GRANT EXECUTE, TRIGGER, SELECT ON test.* TO keeper

@ann login ann
USE test; CREATE PROCEDURE steal() INSERT INTO loot SELECT n FROM vault.secret

@ann
CREATE DEFINER = CURRENT_USER() PROCEDURE promote() GRANT SELECT ON vault.* TO ann

@ann
CREATE DEFINER = ann PROCEDURE dynamic() BEGIN PREPARE s FROM 'SELECT n FROM vault.secret'; EXECUTE s; END

@ann
CREATE PROCEDURE lent() SQL SECURITY INVOKER SELECT n FROM vault.secret

@ann
CREATE TRIGGER bait AFTER INSERT ON t FOR EACH ROW CALL lent_quietly()

@ann
CREATE PROCEDURE lent_quietly() SQL SECURITY INVOKER INSERT INTO loot SELECT n FROM vault.secret

CALL steal()
----
error 1142

CALL promote()
----
error 1044

CALL dynamic()
----
error 1142

CALL lent()
----
7

INSERT INTO t VALUES (1)
----
error 1142

# After a failure the caller has its own privileges again.
SELECT n, CURRENT_USER() LIKE 'root@%', DATABASE(), (SELECT COUNT(*) FROM loot) FROM vault.secret
----
7 | 1 | test | 0

@ann
DROP TRIGGER bait; CREATE TRIGGER bait BEFORE INSERT ON t FOR EACH ROW SET GLOBAL max_connections = 1

INSERT INTO t VALUES (1)
----
error 1227

@ann
CREATE TRIGGER granting BEFORE INSERT ON t FOR EACH ROW BEGIN CREATE USER eve; END
----
error 1422

@ann
CREATE DEFINER = keeper PROCEDURE forged() SELECT 1
----
error 1227

# A caller needs no privilege on what a program uses.
CREATE DEFINER = keeper PROCEDURE reveal() SELECT n, CURRENT_USER(), USER() LIKE 'bob@%' FROM vault.secret

CREATE DEFINER = keeper TRIGGER noted AFTER INSERT ON inbox FOR EACH ROW INSERT INTO vault.audit VALUES (CONCAT(CURRENT_USER(), NEW.n))

@bob login bob
CALL test.reveal(); INSERT INTO test.inbox VALUES (1); SELECT CURRENT_USER(), DATABASE()
----
7 | keeper@% | 1
bob@% | NULL

@bob
CALL test.lent()
----
error 1142

@bob
SELECT routine_name, definer, security_type, routine_definition FROM information_schema.routines WHERE routine_schema = 'test' AND routine_name IN ('lent', 'reveal') ORDER BY 1
----
lent | ann@% | INVOKER | NULL
reveal | keeper@% | DEFINER | NULL

SELECT * FROM vault.audit; SELECT definer FROM information_schema.triggers WHERE trigger_schema = 'test' AND trigger_name = 'noted'
----
keeper@%1
keeper@%

REVOKE TRIGGER ON test.* FROM keeper

@bob
INSERT INTO test.inbox VALUES (2)
----
error 1142

REVOKE EXECUTE ON test.* FROM keeper

@bob
CALL test.reveal()
----
error 1370

# A view that is read as its invoker is, within another, read as that one's definer.
CREATE SQL SECURITY INVOKER VIEW inner_ AS SELECT n FROM vault.secret; CREATE DEFINER = keeper VIEW outer_ AS SELECT n FROM inner_;
CREATE DEFINER = ann VIEW weak AS SELECT n FROM inner_

@ann
SELECT * FROM outer_
----
7

@ann
SELECT * FROM inner_
----
error 1356

SELECT * FROM weak
----
error 1356

# A view keeps its definer when another renames it.
RENAME TABLE weak TO renamed

SELECT * FROM renamed
----
error 1356

RENAME TABLE renamed TO weak

@ann
ALTER VIEW outer_ AS SELECT 1 AS n
----
error 1227

ALTER VIEW inner_ AS SELECT n + 1 AS n FROM vault.secret; ALTER VIEW outer_ AS SELECT n FROM inner_;
SELECT table_name, definer LIKE 'keeper%', security_type FROM information_schema.views WHERE table_schema = 'test' ORDER BY 1
----
inner_ | 0 | INVOKER
outer_ | 1 | DEFINER
weak | 0 | DEFINER

# Only an administrator may take a definer away, or put another in its place.
GRANT CREATE USER ON *.* TO bob

@bob login bob
DROP USER keeper
----
error 4006

DROP USER keeper

@bob
CREATE USER keeper
----
error 4006

CALL reveal()
----
error 1449

INSERT INTO inbox VALUES (3)
----
error 1449

SELECT * FROM outer_
----
error 1449

DROP DATABASE vault; DROP USER ann, bob
