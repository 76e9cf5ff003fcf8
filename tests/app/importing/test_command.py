import json

import typer
from typer.testing import CliRunner

from handrail.cli.importing import import_file


def test_json_stands_alone_and_warnings_go_beside_it(tmp_path):
    app = typer.Typer()
    app.command()(import_file)
    (path := tmp_path / "orders.csv").write_text("ref,freight,date\n10248,32.38,1996-07-04\n")

    def run(status):
        flags = f"--map order_no=ref --map amount=freight --set owner=张三 --set status={status}"
        arguments = ["orders", str(path), *flags.split(), "--json"]
        return CliRunner().invoke(app, arguments, env={"HANDRAIL_HOME": str(tmp_path / "home")})

    assert json.loads(run("PAID").stdout) == {"imported": 1, "skipped": 0}
    again = run("SHIPPED")
    assert json.loads(again.stdout) == {"imported": 0, "skipped": 1}
    assert "stored 'PAID', file 'SHIPPED'" in again.stderr
