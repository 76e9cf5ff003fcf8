"""Run the scripted model in a process of its own."""

import argparse
from contextlib import suppress

from support.scripted_model.server import ScriptedModelServer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--port", type=int, required=True)
with ScriptedModelServer(parser.parse_args().port) as server, suppress(KeyboardInterrupt):
    server.serve_forever()
