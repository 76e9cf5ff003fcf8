"""Works out the figures that no source states. Start at `search.py`."""
