# Grafana, from pkg/tsdb/mysql/macros.go and public/app/plugins/datasource/mysql/mySqlMetaQuery.ts.

SHOW databases WHERE `Database` = 'bi'

@own *
SHOW databases

SELECT table_name FROM information_schema.tables WHERE table_schema = database() ORDER BY table_name

SELECT table_name FROM information_schema.tables WHERE table_schema = 'bi' ORDER BY table_name

@kinds = 'timestamp','datetime','bigint','int','double','float'
@kinds = 'text','tinytext','mediumtext','longtext','varchar','char'
@kinds = 'bigint','int','smallint','mediumint','tinyint','double','decimal','float'
SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = database() AND table_name = 'kinds'
AND data_type IN ({kinds}) AND column_name <> 'ts' ORDER BY column_name

@zone = UTC
@zone = America/New_York
@zone = Europe/Berlin
@zone = Australia/Lord_Howe
@zone = America/Sao_Paulo

# $__timeGroupAlias and $__timeFilter, from a minute to a year.
@seconds = 60
@seconds = 300
@seconds = 3600
@seconds = 86400
@seconds = 604800
@seconds = 2592000
@seconds = 31536000
@col = ts
@col = ms
@col = dt
SET time_zone = '{zone}';
SELECT UNIX_TIMESTAMP({col}) DIV {seconds} * {seconds} AS "time", series AS metric, avg(v), sum(kwh), min(n), count(*) FROM points
WHERE {col} BETWEEN FROM_UNIXTIME(1514764800) AND FROM_UNIXTIME(1735000000) GROUP BY 1, 2 ORDER BY 1, 2

# $__time, $__timeFrom and $__timeTo.
SET time_zone = '{zone}';
SELECT UNIX_TIMESTAMP({col}) as time_sec, {col}, v FROM points
WHERE {col} > FROM_UNIXTIME(1709251200) AND {col} < FROM_UNIXTIME(1733011200) ORDER BY epoch

# $__timeFilter before 1970.
SET time_zone = '{zone}';
SELECT count(*), avg(kwh), avg(n), sum(n) FROM points WHERE dt BETWEEN DATE_ADD(FROM_UNIXTIME(0), INTERVAL -86400 SECOND) AND FROM_UNIXTIME(1700000000)

# $__unixEpochGroupAlias and $__unixEpochFilter.
SELECT epoch DIV {seconds} * {seconds} AS "time", max(v) FROM points WHERE epoch >= 1514764800 AND epoch <= 1735000000 GROUP BY 1 ORDER BY 1
