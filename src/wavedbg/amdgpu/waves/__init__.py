"""Run control over the waves of one dispatch, whoever submitted it."""
