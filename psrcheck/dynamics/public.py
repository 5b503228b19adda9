from psrcheck.dynamics.prediction import predict

__all__ = ["predict"]
