"""Network addresses, which may hold passwords."""

import re

USUAL_TIMEOUT = 8.0  # Seconds to wait for a stream or a camera.

_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# One slash is enough, since an address that was taken for a path has lost the other.
_USER_AND_PASSWORD = re.compile(r"([a-z][a-z0-9]:[/\\]+).*@", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(
    r"((?:pass|pw|secret|token|key|auth|sig|credential)[\w-]{0,20}=)[^&\s]+", re.IGNORECASE
)


def is_address(source: object) -> bool:
    return isinstance(source, str) and _ADDRESS.match(source) is not None


def without_passwords(text: str) -> str:
    """Drop `user:password@` from any address in the text, and mask the likes of `?token=`."""
    if not re.search(r"\w\w:[/\\]", text):
        return text
    return _SECRET_PARAMETER.sub(r"\1***", _USER_AND_PASSWORD.sub(r"\1", text))
