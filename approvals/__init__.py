"""A write's life, outside any graph run: propose, decide, execute, report.

These functions block. The graph, the CLI, the API and the sweeper all call the same ones.
"""
