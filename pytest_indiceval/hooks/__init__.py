"""Everything that joins an audit to pytest.

The controller holds the plan, the broker and the results. A runner collects and runs the items.
Without xdist one process is both; with it, the workers are the runners.
"""
