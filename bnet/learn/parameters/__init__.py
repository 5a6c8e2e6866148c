"""Learning the numbers of a network whose DAG is given."""
