"""Learning a DAG, and scoring one."""
