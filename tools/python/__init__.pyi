"""Visual-inertial odometry. Stamps are integer nanoseconds, and all else is in SI units."""

from collections.abc import Sequence
from os import PathLike
from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Path: TypeAlias = str | PathLike[str]
_Floats: TypeAlias = NDArray[np.float64]
_Images: TypeAlias = list[NDArray[np.uint8] | None]
_Features: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int32], _Floats]

__version__: str

class InputError(ValueError):
    """A file or an option that cannot be used. The text names the cause."""

class Config:
    def __init__(self, file: _Path = "", options: Sequence[str] = ...) -> None:
        """The defaults, changed by a YAML file or a preset, and then by each "key.path=value"."""
    def set(self, key: str, value: bool | float | str) -> None: ...
    def to_yaml(self, with_help: bool = False) -> str: ...

class Calibration:
    time_offset: float
    def __init__(self, files: Sequence[_Path], imu_rate: float | None = None) -> None:
        """From files as for --calibration. Only VINS's need the IMU's rate, in Hz."""
    @property
    def imu_from_camera(self) -> list[_Floats]: ...
    def to_yaml(self) -> str: ...

class State:
    @property
    def stamp(self) -> int: ...
    @property
    def position(self) -> _Floats: ...
    @property
    def orientation(self) -> _Floats:
        """world_from_imu, as the quaternion x y z w."""
    @property
    def velocity(self) -> _Floats: ...
    @property
    def gyro_bias(self) -> _Floats: ...
    @property
    def accel_bias(self) -> _Floats: ...

class Estimate:
    @property
    def state(self) -> State: ...
    @property
    def covariance(self) -> _Floats:
        """15 x 15: position, rotation, velocity, gyroscope bias, accelerometer bias."""

class FrameResult:
    @property
    def image_stamp(self) -> int: ...
    @property
    def health(self) -> Literal["initializing", "tracking", "imu_only", "recovering"]: ...
    @property
    def estimate(self) -> Estimate | None: ...
    @property
    def geo(self) -> Estimate | None:
        """The estimate in the frame of the position fixes."""
    @property
    def keyframe(self) -> bool: ...
    @property
    def at_rest(self) -> bool: ...
    @property
    def restarted(self) -> bool: ...
    @property
    def landmarks(self) -> int: ...
    @property
    def time_offset(self) -> float: ...
    @property
    def smoothed(self) -> list[State]: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def features(self) -> _Features:
        """Tracks, cameras and pixels, as Odometry.add_features takes them."""
    @property
    def points(self) -> _Floats:
        """The landmarks whose estimate is now final, one in each row."""

class InputStatus:
    ACCEPTED: ClassVar[InputStatus]
    OUT_OF_ORDER: ClassVar[InputStatus]
    TOO_LATE: ClassVar[InputStatus]
    IMU_STALLED: ClassVar[InputStatus]

class Odometry:
    def __init__(self, calibration: Calibration, config: Config = ...) -> None: ...
    def add_imu(self, stamp: int, gyro: ArrayLike, accel: ArrayLike) -> InputStatus: ...
    def add_images(self, stamp: int, images: Sequence[NDArray[np.uint8] | None]) -> InputStatus:
        """One grey image for each camera, or None where the frame lacks it."""
    def add_features(
        self, stamp: int, tracks: ArrayLike, cameras: ArrayLike, pixels: ArrayLike
    ) -> InputStatus: ...
    def add_position_fix(
        self, stamp: int, position: ArrayLike, covariance: ArrayLike
    ) -> InputStatus: ...
    def add_wheel_speed(self, stamp: int, speed: float) -> InputStatus: ...
    def take_results(self) -> list[FrameResult]: ...
    def propagated(self) -> State | None: ...
    def pending_states(self) -> list[State]: ...
    def current_calibration(self) -> Calibration: ...
    def reset(self) -> None: ...

class Frames:
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[int, _Images | _Features]: ...

class Recording:
    def __init__(
        self,
        path: _Path,
        config: _Path = "",
        calibration: Sequence[_Path] = ...,
        options: Sequence[str] = ...,
    ) -> None:
        """Opens a folder, bag, archive or video as `marvio run` does."""
    @property
    def config(self) -> Config: ...
    @property
    def calibration(self) -> Calibration: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def imu(self) -> tuple[NDArray[np.int64], _Floats]:
        """The stamps, and rows of the gyroscope's and the accelerometer's x y z."""
    @property
    def groundtruth(self) -> list[State]: ...
    def frames(self) -> Frames: ...
    def run(self, threads: int = 0) -> list[FrameResult]:
        """Plays it all to a new Odometry, with its position fixes and wheel speeds."""
