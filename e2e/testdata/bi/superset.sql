# Superset, from superset/db_engine_specs/mysql.py. It reads the schema through SQLAlchemy, which is run for real.

@own *
SELECT CONNECTION_ID()

@zone = UTC
@zone = America/New_York
@zone = Europe/Berlin
@zone = Australia/Lord_Howe
@zone = America/Sao_Paulo

@col = ts
@col = dt
@col = d
@col = from_unixtime(epoch)
@grain = DATE_FORMAT({col}, '%Y-%m-%d %H:%i:%s')
@grain = DATE_FORMAT({col}, '%Y-%m-%d %H:%i:00')
@grain = DATE_FORMAT({col}, '%Y-%m-%d %H:00:00')
@grain = DATE({col})
@grain = DATE(DATE_SUB({col}, INTERVAL DAYOFWEEK({col}) - 1 DAY))
@grain = DATE(DATE_SUB({col}, INTERVAL DAYOFWEEK(DATE_SUB({col}, INTERVAL 1 DAY)) - 1 DAY))
@grain = DATE(DATE_SUB({col}, INTERVAL DAYOFMONTH({col}) - 1 DAY))
@grain = MAKEDATE(YEAR({col}), 1) + INTERVAL QUARTER({col}) QUARTER - INTERVAL 1 QUARTER
@grain = DATE(DATE_SUB({col}, INTERVAL DAYOFYEAR({col}) - 1 DAY))
SET time_zone = '{zone}';
SELECT {grain} AS __timestamp, sum(kwh) AS `SUM(kwh)`, AVG(v) AS `AVG(v)`, COUNT(*) AS count FROM bi.points
WHERE {col} >= STR_TO_DATE('2018-01-01 00:00:00.000000', '%Y-%m-%d %H:%i:%s.%f') AND {col} < STR_TO_DATE('2025-01-03', '%Y-%m-%d')
GROUP BY {grain} ORDER BY __timestamp LIMIT 10000

SELECT series AS series, COUNT(DISTINCT n) AS `COUNT_DISTINCT(n)`, ROUND(stddev_samp(n), 9) AS s, ROUND(var_samp(n), 9) AS v
FROM bi.points GROUP BY series ORDER BY series
