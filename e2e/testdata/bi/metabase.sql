# Metabase, from src/metabase/driver/mysql.clj, whose HoneySQL forms are written out here.
# It connects with MariaDB's JDBC driver, which is run for real.

@own global_tz, system_tz
SELECT @@GLOBAL.time_zone AS global_tz, @@system_time_zone AS system_tz,
time_format(   timediff(      now(), convert_tz(now(), @@GLOBAL.time_zone, '+00:00')   ),   '%H:%i' ) AS 'offset';

SHOW VARIABLES LIKE 'partial_revokes';

show global variables like 'local_infile'

SELECT DATABASE()

SHOW TABLES

@own *
SHOW GRANTS FOR CURRENT_USER()

SELECT `c`.`column_name` AS `name`, `c`.`ordinal_position` - 1 AS `database-position`, NULL AS `table-schema`, `c`.`table_name` AS `table-name`,
IF(`column_type` = 'tinyint(1)', 'BIT', UPPER(`c`.`data_type`)) AS `database-type`, `c`.`extra` = 'auto_increment' AS `database-is-auto-increment`,
((`column_default` IS NULL) OR (LOWER(`column_default`) = 'null')) AND (`is_nullable` = 'NO') AND NOT (`c`.`extra` = 'auto_increment') AS `database-required`,
`c`.`column_key` = 'PRI' AS `pk?`, `is_nullable` = 'YES' AS `database-is-nullable`,
IF(LOWER(`column_default`) = 'null', NULL, `column_default`) AS `database-default`,
(`generation_expression` IS NOT NULL) AND (`generation_expression` <> '') AS `database-is-generated`, NULLIF(`c`.`column_comment`, '') AS `field-comment`
FROM `information_schema`.`columns` AS `c`
WHERE c.table_schema not in ('information_schema','performance_schema','sys','mysql') AND c.table_name not in ('innodb_table_stats', 'innodb_index_stats')
AND (`c`.`table_schema` = 'bi') AND (LOWER(`c`.`table_name`) IN ('kinds', 'sites', 'readings', 'audit', 'daily'))
ORDER BY `c`.`table_name` ASC, `c`.`ordinal_position` ASC

SELECT NULL AS `pk-table-schema`, `a`.`referenced_table_name` AS `pk-table-name`, `a`.`referenced_column_name` AS `pk-column-name`,
NULL AS `fk-table-schema`, `a`.`table_name` AS `fk-table-name`, `a`.`column_name` AS `fk-column-name`
FROM `information_schema`.`key_column_usage` AS `a`
INNER JOIN `information_schema`.`table_constraints` AS `b` USING (`constraint_schema`, `constraint_name`, `table_name`)
WHERE (`b`.`constraint_type` = 'FOREIGN KEY') AND (`a`.`referenced_table_schema` IS NOT NULL) ORDER BY `a`.`table_name` ASC

@zone = UTC
@zone = America/New_York
@zone = Europe/Berlin
@zone = Australia/Lord_Howe
@zone = America/Sao_Paulo

@col = `points`.`ts`
@col = `points`.`dt`
@col = `points`.`d`
@grain = STR_TO_DATE(DATE_FORMAT(CAST({col} AS datetime), '%Y-%m-%d %H:%i'), '%Y-%m-%d %H:%i')
@grain = STR_TO_DATE(DATE_FORMAT(CAST({col} AS datetime), '%Y-%m-%d %H'), '%Y-%m-%d %H')
@grain = CAST(DATE({col}) AS datetime)
@grain = CAST(STR_TO_DATE(CONCAT(YEARWEEK({col}), ' Sunday'), '%X%V %W') AS datetime)
@grain = CAST(DATE_ADD(STR_TO_DATE(CONCAT(YEARWEEK(DATE_ADD({col}, INTERVAL -1 day)), ' Sunday'), '%X%V %W'), INTERVAL 1 day) AS datetime)
@grain = STR_TO_DATE(CONCAT(DATE_FORMAT({col}, '%Y-%m'), '-01'), '%Y-%m-%d')
@grain = CAST(STR_TO_DATE(CONCAT(YEAR({col}), '-', (QUARTER({col}) * 3) - 2, '-01'), '%Y-%m-%d') AS datetime)
@grain = MAKEDATE(YEAR({col}), 1)
@grain = MINUTE({col})
@grain = HOUR({col})
@grain = DAYOFWEEK({col})
@grain = COALESCE(NULLIF((DAYOFWEEK({col}) + 6) % 7, 0), 7)
@grain = DAYOFMONTH({col})
@grain = DAYOFYEAR({col})
@grain = WEEK({col}, 3)
@grain = MONTH({col})
@grain = QUARTER({col})
SET @@session.time_zone = '{zone}';
-- Metabase:: userID: 1 queryType: MBQL
SELECT {grain} AS `at`, SUM(`points`.`kwh`) AS `sum`, COUNT(*) AS `count` FROM `points` GROUP BY {grain} ORDER BY {grain} ASC

SET @@session.time_zone = '{zone}';
SELECT CONVERT_TZ(`dt`, 'UTC', '{zone}') AS `local`, CONVERT_TZ(`dt`, '{zone}', 'Asia/Tokyo') AS `tokyo`, FROM_UNIXTIME(`epoch`) AS `coerced`,
TIMESTAMPDIFF(year, CAST(`ts` AS date), CAST('2024-06-01' AS date)) AS `years`, TIMESTAMPDIFF(quarter, CAST(`ts` AS date), CAST('2024-06-01' AS date)) AS `quarters`,
TIMESTAMPDIFF(month, CAST(`ts` AS date), CAST('2024-06-01' AS date)) AS `months`, TIMESTAMPDIFF(week, CAST(`ts` AS date), CAST('2024-06-01' AS date)) AS `weeks`,
DATEDIFF(`ts`, `dt`) AS `days`, TIMESTAMPDIFF(hour, `dt`, `ts`) AS `hours`, TIMESTAMPDIFF(minute, `dt`, `ms`) AS `minutes`
FROM `points` ORDER BY `epoch`

SELECT COUNT(*) AS `count` FROM `points` WHERE `ts` < STR_TO_DATE(CONCAT(DATE_FORMAT(DATE_ADD(NOW(6), INTERVAL -1 month), '%Y-%m'), '-01'), '%Y-%m-%d')

SELECT CONVERT(JSON_UNQUOTE(JSON_EXTRACT(`doc`, '$."n"')), UNSIGNED) AS `doc → n`, JSON_UNQUOTE(JSON_EXTRACT(`doc`, '$."x"')) + 0.0 AS `x`, COUNT(*) AS `count`
FROM `points` GROUP BY `doc → n`, `x` ORDER BY 1, 2

SELECT CHAR_LENGTH(`name`) AS `length`, CAST(`id` AS CHAR) AS `text`, SUBSTRING_INDEX(SUBSTRING_INDEX(`name`, ' ', 2), ' ', -1) AS `part`,
REGEXP_SUBSTR(`name`, '[a-z]+') AS `match` FROM `sites` ORDER BY `id`
