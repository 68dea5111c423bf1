"""From a suite to deals, to running games, to the run's folder."""
