"""What the seeded random stories share."""

import asyncio
import tempfile
from contextlib import ExitStack

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from handrail import Handrail
from support.model import Model
from support.office import Office

SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)
PICK = st.integers(0, 50)


class World(ExitStack):
    """An office on a loop of its own, as hypothesis calls plain functions."""

    def __init__(self, model_server, agent="desk", **options):
        super().__init__()
        self.run = self.enter_context(asyncio.Runner()).run
        self._model, self._home = (
            Model(model_server),
            self.enter_context(tempfile.TemporaryDirectory()),
        )
        self.office = self.open(agent, **options)

    def open(self, agent, **options):
        app = Handrail(
            agent, home=self._home, model="scripted", base_url=self._model.url, **options
        )
        office = Office(self.run(app.__aenter__()), self._model, self.run(app._open_graph()))
        self.callback(lambda: self.run(app.__aexit__()))
        return office
