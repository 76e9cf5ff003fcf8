"""The figure guard: every amount, count, ratio, date and identifier must have a source.

`scan` reads the figures in a text, `facts` indexes one source, `matching` says when a fact
supports a figure, and `evidence` puts them together.
"""

from handrail.guards.figures.evidence import Evidence, Figure
from handrail.guards.figures.scan import identifiers_in
from handrail.guards.figures.text import fold

__all__ = ["Evidence", "Figure", "fold", "identifiers_in"]
