"""--javascript."""

import json

import pytest
from steps import ids, refusal, run_to_end, subcommand, tool

pytestmark = pytest.mark.flavors("8.4")


def script(daemon, text):
    (daemon.folder / "hook.js").write_bytes(text.encode())
    return "--javascript=hook.js"


@pytest.fixture
def table(server, daemon):
    server.query(
        "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, price DECIMAL(6, 2), doc JSON, tags SET('a', 'b'), s TEXT)"
    )
    run_to_end(daemon)


def test_values_that_a_script_leaves_alone_keep_their_bytes(server, daemon, table):
    start = server.position()
    server.sql(
        """USE test; INSERT INTO t VALUES (18446744073709551615, 1.50, '{"😀": 1e40}', 'a,b', 'é😀\\n'),
        (1, NULL, 'null', '', '');"""
        "UPDATE t SET price = 2; SET binlog_row_image = MINIMAL; UPDATE t SET s = NULL; DELETE FROM t; DROP TABLE t"
    )
    reader = script(
        daemon, "\ufefffunction process_row(row) {\r\n row.data.forEach(function (k, v) { row.data.put(k, v) }) }"
    )
    for flags in [], ["--output_nulls=false", "--output_records", "--output_primary_keys", "--exclude_columns=price"]:
        plain, scripted = (
            subcommand(daemon, "dump", f"--from={start}", *flags, *more).stdout for more in ([], [reader])
        )
        assert scripted == plain and plain.count("\n") == 8


def test_a_script_reshapes_and_routes(server, daemon, table):
    server.query("""INSERT INTO t VALUES (9007199254740993, 1.50, '{"a": [1]}', 'a', '😀')""")
    server.query("CREATE TABLE u (n INT)")
    server.query("DROP TABLE u")
    hooks = """
        function process_row(row, state) {
            state.put('seen', state.getOrDefault('seen', 0) + 1);
            row.data.put('copy', row.data.get('id'));
            row.data['cost'] = row.data.remove('price');
            row.data.doc = {first: JSON.parse(row.data.doc.json).a[0], same: row.data.s.equals('😀')};
            row.data.tags.add('z');
            row.data.s += '!';
            row.extra_attributes.put('where', row.getDatabase() + '.' + row.table + ':' + row.data.keySet().size());
            row.kafka_topic = 'by script';
            logger.warn('{} of {}', row.type, row.data.s);
        }
        function process_ddl(ddl, state) {
            if (ddl.change.get('type') == 'table-create') ddl.suppress();
            ddl.extra_attributes.seen = state.seen;
        }"""
    run_to_end(daemon, script(daemon, hooks), "--output_records", "--output_ddl", "--output_commit_info=false")
    row, ddl = daemon.lines()
    assert row.startswith('{"topic":"by_script","key":{"database":"test","table":"t","pk.id":9007199254740993},')
    assert row.endswith(
        '"where":"test.t:6","data":{"id":9007199254740993,"doc":{"first":1,"same":true},"tags":["a","z"],'
        '"s":"\\uD83D\\uDE00!","copy":9007199254740993,"cost":1.50}}}'
    )
    assert [json.loads(ddl)["value"][name] for name in ("type", "seen")] == ["table-drop", 1]
    assert "insert of 😀!" in daemon.log_text()


def test_commit_moves_to_the_last_row_that_is_kept(server, daemon, table):
    server.sql("USE test; INSERT INTO t (id) VALUES (1), (2), (3), (4), (6); INSERT INTO t (id) VALUES (8)")
    run_to_end(daemon, script(daemon, "function process_row(row) { if (row.data.id % 2 == 0) row.suppress() }"))
    assert [(m["data"]["id"], m.get("xoffset"), m.get("commit")) for m in daemon.messages()] == [
        (1, 0, None),
        (3, None, True),
    ]


@pytest.mark.parametrize(
    "fault", ["row.data.none.field", "throw 'text'", "row.data.put('x', (function f() { f() + 1 })())"]
)
def test_an_error_stops_with_its_line_and_loses_nothing(server, daemon, table, fault):
    server.query("INSERT INTO t (id) VALUES (1), (2), (3), (4)")
    assert "hook.js, line 3: " in refusal(
        daemon, script(daemon, f"function process_row(row) {{\nif (row.data.id == 3)\n{fault} }}")
    )
    run_to_end(daemon, script(daemon, "function process_row(row) {}"))
    assert ids(daemon) == [1, 2, 3, 4]


def test_a_script_that_cannot_work_is_refused(daemon):
    assert "hook.js, line 2: SyntaxError" in refusal(daemon, script(daemon, "\nfunction process_row(row { }"))
    assert "defines neither" in refusal(daemon, script(daemon, "function processRow(row) {}"))
    assert "missing.js" in refusal(daemon, "--javascript=missing.js")


def attributes(daemon, body):
    """Runs statements that fill `out` from `d`, the data of the one row."""
    hook = f"function process_row(row) {{ var d = row.data, out = row.extra_attributes; {body} }}"
    run_to_end(daemon, script(daemon, hook))
    (line,) = daemon.lines()
    return json.loads(line, parse_float=str)


def test_long_numbers_keep_their_digits(server, daemon):
    server.query("CREATE TABLE n (a BIGINT, b BIGINT UNSIGNED, amount DECIMAL(8, 2), wide DECIMAL(30, 10), small INT)")
    run_to_end(daemon)
    a, b, wide = 1541815603606036481, 1541815603606036482, "12345678901234567890.0123456780"
    server.query(f"INSERT INTO n VALUES ({a}, {b}, 19.90, {wide}, 7)")
    message = attributes(
        daemon,
        f"""out.texts = [d.a.toString(), '' + d.b, String(d.a), `${{d.b}}`, d.amount.toString(), d.wide.toString()];
        out.same = [d.a.equals(d.b), d.a == d.b, d.a.equals(d.a), d.a == {a}, d.b == {a}, d.a.compareTo(d.b) < 0];
        out.sums = [d.amount + 1, d.small + 1, typeof (d.wide + 1), d.a.toBigInt() + 2n];
        out.nested = {{id: d.b}};
        d.put('c', d.get('b'));
        d.put('e', d.get('wide'));""",
    )
    assert message["texts"] == [str(a), str(b), str(a), str(b), "19.90", wide]
    assert message["same"] == [False, False, True, True, False, True]
    assert message["sums"] == ["20.9", 8, "number", a + 2]
    assert (message["nested"], message["data"]["c"], message["data"]["e"]) == ({"id": b}, b, wide)


def test_scripts_written_for_java_run(server, daemon, table):
    server.query("INSERT INTO t (id, tags, s) VALUES (1, 'a,b', ' Text ')")
    message = attributes(
        daemon,
        """var HashMap = Java.type('java.util.HashMap'), seen = new HashMap(), names = [];
        for each (var name in d.keySet()) names.push(name);
        for each (var entry in d.entrySet()) if (entry.getValue() != null) seen.put(entry.getKey(), true);
        do { names.push('more') } while (names.length < 6); do names.pop(); while (names.length > 5);
        out.names = names;
        out.seen = seen.size();
        out.text = [d.s.length(), d.s.trim().equalsIgnoreCase('TEXT'), d.s.replaceAll('[a-z]', '*'),
                    'for each (x in y)'];
        d.keySet().retainAll(['id', 'tags']);""",
    )
    assert (message["names"], message["seen"]) == (["id", "price", "doc", "tags", "s"], 3)
    assert message["text"] == [6, True, " T*** ", "for each (x in y)"]
    assert message["data"] == {"id": 1, "tags": ["a", "b"]}


def test_a_row_that_is_kept_in_the_state_stays_as_it_was(server, daemon, table):
    server.query("INSERT INTO t (id, s) VALUES (1, 'one'), (2, 'two')")
    hook = "function process_row(row, state) { if (state.last) row.data.before = state.last.data.s; state.last = row }"
    run_to_end(daemon, script(daemon, hook))
    assert [message["data"].get("before") for message in daemon.messages()] == [None, "one"]


def test_edits_of_an_update_leave_the_other_members_alone(server, daemon, table):
    server.query("INSERT INTO t (id, price, s) VALUES (1, 1, 'a')")
    run_to_end(daemon)
    server.sql("USE test; UPDATE t SET price = 2, s = 'b'; UPDATE t SET s = 'c'")
    hook = "function process_row(r) { r.data.remove('s'); r.old_data.remove('s'); r.data.n = null; r.data.secret = 1 }"
    run_to_end(daemon, script(daemon, hook), "--exclude_columns=secret,doc")
    data = '"data":{"id":1,"price":2.00,"tags":null,"n":null}'
    endings = [line[line.index('"data"') :] for line in daemon.lines()[1:]]
    assert endings == [data + ',"old":{"price":1.00}}', data + "}"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("for (;;) try { while (true) {} } catch (e) {}", "without an end"),
        ("for (var all = [];;) all.push('x'.repeat(1000) + all.length)", "memory_limit"),
        ("for (var s = 'x';;) s = [s, s].join('')", "memory_limit"),
    ],
)
def test_a_script_that_runs_away_is_stopped(server, daemon, table, fault, cause):
    server.query("INSERT INTO t (id) VALUES (1)")
    message = refusal(daemon, script(daemon, f"function process_row(row) {{\n{fault} }}"))
    assert "hook.js, line 2: " in message and cause in message


RESHAPING = """function process_row(row) {
    if (row.data.id == 3) return row.suppress();
    row.data.remove('s');
    row.data.price = row.data.price * 1.1;
    row.data.tags = 'no label';
    row.data.put('twice', row.data.id * 2);
    row.kafka_topic = 'by-script';
}"""


@pytest.mark.parametrize("form", ["debezium", "canal", "avro"])
def test_other_formats_carry_what_a_script_leaves(server, daemon, table, form):
    server.query("INSERT INTO t (id, price, s) VALUES (1, 3, 'secret'), (2, 1, 'secret'), (3, 1, 'secret')")
    server.query("UPDATE t SET s = 'secret too', doc = '[1]' WHERE id = 1")
    run_to_end(daemon, script(daemon, RESHAPING), f"--output_format={form}")
    assert b"secret" not in daemon.output.read_bytes()
    read = tool(daemon, "read", f"--input={daemon.output}", "--json").stdout
    changes = [json.loads(line, parse_float=str)["columns"] for line in read.splitlines()]
    fixed = {"tags": "no label", "doc": None}
    assert [{column["name"]: column["value"] for column in columns} for columns in changes] == [
        {"id": 1, "price": "3.30", "twice": 2, **fixed},
        {"id": 2, "price": "1.10", "twice": 4, **fixed},
        {"id": 1, "price": "3.30", "twice": 2, **fixed, "doc": "[1]"},
    ]
    assert {column["name"]: column["old"] for column in changes[2] if "old" in column} == {"doc": None}


def test_debezium_ends_a_transaction_whose_last_row_is_suppressed(server, daemon, table):
    server.sql("USE test; INSERT INTO t (id) VALUES (1), (2), (3); DELETE FROM t WHERE id = 3")
    flags = ["--output_format=debezium", "--output_records", "--debezium.provide.transaction.metadata=true"]
    run_to_end(daemon, script(daemon, RESHAPING), *flags)
    records = [(record["topic"], record["value"]["payload"]) for record in daemon.messages()]
    assert [value.get("status", topic) for topic, value in records] == ["BEGIN", "by-script", "by-script", "END"]
    assert records[-1][1]["event_count"] == 2
