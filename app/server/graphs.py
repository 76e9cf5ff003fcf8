"""The shipped agents' graphs, as langgraph.json names them."""

from handrail import graph_for
from handrail.desk import desk as desk_agent

desk = graph_for(desk_agent)
