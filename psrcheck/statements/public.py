from psrcheck.statements.judging import check_statement, theorems

__all__ = ["check_statement", "theorems"]
