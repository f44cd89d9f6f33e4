import adbc_driver_sqlite.dbapi

cursor = adbc_driver_sqlite.dbapi.connect().cursor()


def check_query():
    cursor.execute("SELECT 1")
