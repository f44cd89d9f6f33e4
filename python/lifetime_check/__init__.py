"""The interface for Python adapters. See docs/reference.md#python-adapters."""

from lifetime_check._adapter import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter
from lifetime_check._buffers import buffer_dtype

__all__ = ["DLPACK_CAPSULES", "DLPACK_OBJECTS", "Adapter", "buffer_dtype"]
