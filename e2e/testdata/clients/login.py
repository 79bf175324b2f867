"""Logs in with each URL, and prints the version of TLS or the number of the error."""
import sys
from urllib.parse import urlsplit

import pymysql

for url in map(urlsplit, sys.argv[1:]):
    try:
        cursor = pymysql.connect(host=url.hostname, port=url.port, user=url.username, password=url.password, ssl_ca=url.query or None).cursor()
        cursor.execute("SHOW STATUS LIKE 'Ssl_version'")
        print("in", cursor.fetchone()[1])
    except pymysql.OperationalError as error:
        print(error.args[0])
