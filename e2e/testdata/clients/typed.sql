use cli;
SET time_zone = 'Europe/Berlin';
SHOW TABLES;
DESCRIBE kinds;
SHOW FULL COLUMNS FROM readings;
SELECT * FROM sites ORDER BY id;
SELECT * FROM kinds ORDER BY id;
SELECT * FROM daily ORDER BY site;
DELIMITER //
CREATE PROCEDURE twice() BEGIN SELECT 1 AS one; SELECT 'two' AS two; END//
DELIMITER ;
CALL twice();
DROP PROCEDURE twice;
