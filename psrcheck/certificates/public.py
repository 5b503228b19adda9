from psrcheck.certificates.certificate import Certificate, certify
from psrcheck.certificates.verification import verify

__all__ = ["Certificate", "certify", "verify"]
