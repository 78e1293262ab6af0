"""`joint`: one reading of a case, and one decision for all its defendants. See docs/joint.md."""

from harness.models.architectures.joint.network import Joint

ARCHITECTURE = Joint
