"""A row of a table without a key is found by its values, whatever its columns are called and however many."""

import pytest
from steps import copy_to_end, verify
from test_apply import apply, quick_on, record

pytestmark = pytest.mark.flavors("mariadb")
ROW_IDS = {"one": "_rowid_", "two": "_ROWID_,rowid", "three": "_rowid_,RowId,oid", "others": "ctid,tableoid,_rowid"}
WIDE = "".join(f", q{number} TINYINT" for number in range(1004))
TABLES = f"USE test; CREATE TABLE wide (v INT{WIDE}); INSERT INTO wide (v) VALUES (10), (20), (20), (30);" + "".join(
    f"""CREATE TABLE {table} (v INT, {" INT DEFAULT 1, ".join(names.split(","))} INT DEFAULT 1);
    INSERT INTO {table} (v) VALUES (10), (20), (20), (30);"""
    for table, names in ROW_IDS.items()
)
CHANGES = "USE test;" + "".join(
    f"DELETE FROM {table} WHERE v = 20 LIMIT 1; UPDATE {table} SET v = 31 WHERE v = 30;" for table in [*ROW_IDS, "wide"]
)


@quick_on("sqlite", "postgresql")
@pytest.mark.parametrize("keep", ["current", "history"])
def test_one_row_changes(daemon, server, target, keep):
    server.sql(TABLES)
    copy_to_end(daemon, target, "--snapshot=initial", f"--sql_keep={keep}")
    server.sql(CHANGES)
    copy_to_end(daemon, target, f"--sql_keep={keep}")
    assert "Compared 15 rows in 5 tables: the copy is equal" in verify(daemon, target, f"--sql_keep={keep}")


@quick_on("sqlite")
def test_one_row_changes_through_apply(daemon, server, target):
    record(daemon, server, TABLES + CHANGES, "--output_ddl=true")
    apply(daemon, daemon.output, target)
    for table in [*ROW_IDS, "wide"]:
        assert target.texts(table, "v") == ["10", "20", "31"]
