"""Prints what PyMySQL and SQLAlchemy see of schema.sql. Its argument is the URL."""
import datetime
import decimal
import sys
import warnings

import pymysql.cursors
import sqlalchemy as sa

warnings.filterwarnings("ignore", "Did not recognize type 'point'")
engine = sa.create_engine(sys.argv[1], future=True, connect_args={"init_command": "SET time_zone = '+00:00'"})


def reflect():
    inspector = sa.inspect(engine)
    print(inspector.get_table_names(), inspector.get_view_names(), inspector.has_table("nowhere"))
    for table in inspector.get_table_names() + inspector.get_view_names():
        for c in inspector.get_columns(table):
            # MySQL repeats the table's collation on each column, and spells out VIRTUAL.
            kind = repr(c["type"]).replace(", collation='utf8mb4_0900_bin'", "").replace("collation='utf8mb4_0900_bin', ", "")
            kind = kind.replace("collation='utf8mb4_0900_bin'", "").replace("charset='utf8mb4', ", "")
            computed = c.get("computed", {})
            print(table, c["name"], kind, c["nullable"], c["default"], c["comment"], c.get("autoincrement"),
                  computed.get("sqltext"), bool(computed.get("persisted")))
    for table in inspector.get_table_names():
        for part in ("pk_constraint", "foreign_keys", "indexes", "unique_constraints", "check_constraints", "table_comment"):
            print(table, part, getattr(inspector, "get_" + part)(table))


def core():
    metadata = sa.MetaData()
    metadata.reflect(engine)
    log = sa.Table("log", metadata, sa.Column("id", sa.Integer, primary_key=True), sa.Column("at", sa.DateTime, index=True),
                   sa.Column("x", sa.Numeric(20, 4)), sa.Column("note", sa.String(20)), sa.Column("raw", sa.LargeBinary), sa.Column("doc", sa.JSON))
    log.create(engine, checkfirst=True)
    with engine.begin() as c:
        for row in c.execute(metadata.tables["kinds"].select().order_by("id")):
            print(*(repr(sorted(v) if isinstance(v, set) else v) for v in row), sep="\n")
        c.execute(log.insert(), [
            dict(at=datetime.datetime(2024, 2, 29, i), x=decimal.Decimal("9007199254740993.0001") + i, note=f"it's \\ 😀 {i}",
                 raw=bytes([0, 39, 92, 255, i]), doc={"i": i}) for i in range(3)])
        print(c.execute(log.insert().values(note="last")).inserted_primary_key)
        print(c.execute(log.update().where(log.c.id < 3).values(note=log.c.note)).rowcount)
        print(c.execute(log.select().order_by(log.c.id)).all())
        print(c.execute(sa.select(sa.func.sum(log.c.x), sa.func.max(log.c.at)).where(log.c.doc["i"].as_integer() > 0)).all())
    try:
        with engine.begin() as c:
            c.execute(log.insert().values(id=1))
    except sa.exc.IntegrityError as error:
        print(error.orig.args[0])


def driver():
    connection = engine.raw_connection()
    with connection.cursor(pymysql.cursors.SSDictCursor) as cursor:
        cursor.execute("SELECT site, day, kwh FROM daily WHERE day >= %s ORDER BY day", [datetime.date(2024, 1, 1)])
        print(list(cursor), [column[:2] for column in cursor.description])
        cursor.callproc("total", (1, 0))
        cursor.execute("SELECT @_total_1 AS total")
        print(list(cursor))


reflect()
core()
driver()
