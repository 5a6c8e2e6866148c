"""The part of `interface` for chains of slices. It lies apart so that only they load it."""

from bnet.engine.slices.chain import Chain as Chain
from bnet.engine.slices.chain import ImpossibleSlice as ImpossibleSlice
from bnet.engine.slices.chain import Tables as Tables
from bnet.engine.slices.kalman import Triangles as Triangles
from bnet.engine.slices.kalman import triangles as triangles
from bnet.engine.slices.plan import BY_ROW as BY_ROW
from bnet.engine.slices.plan import TIED as TIED
from bnet.engine.slices.plan import Factor as Factor
from bnet.engine.slices.plan import Slice as Slice
from bnet.engine.slices.plan import SlicePlanner as SlicePlanner
