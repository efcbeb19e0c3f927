"""3D pose from several views: fusing matched tracks, and (in `regression`) a trained fixed rig."""

from crossview.multiview.export import to_bvh, to_trc
from crossview.multiview.fusion import fuse
from crossview.multiview.sequence import PoseSequence

__all__ = ["PoseSequence", "fuse", "to_bvh", "to_trc"]
