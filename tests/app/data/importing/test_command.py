import json
from pathlib import Path


def test_json_stands_alone_and_warnings_go_beside_it(command):
    Path("orders.csv").write_text("ref,freight,date\n10248,32.38,1996-07-04\n")

    def run(status):
        flags = f"--map order_no=ref --map amount=freight --set owner=张三 --set status={status}"
        _, stdout, stderr = command.run("import", "orders", "orders.csv", *flags.split(), "--json")
        return json.loads(stdout), stderr

    assert run("PAID")[0] == {"imported": 1, "skipped": 0}
    counts, warnings = run("SHIPPED")
    assert counts == {"imported": 0, "skipped": 1}
    assert "stored 'PAID', file 'SHIPPED'" in warnings
