"""Tests the Python module against the command, whose path is in MARVIO_COMMAND."""

import ast
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import marvio
import numpy as np

STUBS = Path(__file__).parents[2] / "tools/python/__init__.pyi"


def poses_of(results):
    states = [result.estimate.state for result in results if result.estimate]
    return np.array([[*state.position, *state.orientation] for state in states])


class ModuleTest(unittest.TestCase):
    def simulate_and_run(self, *options):
        """Returns a simulated recording, and the command's poses on it."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for words in (["simulate", "sim", "duration=3", *options], ["run", "sim", "--output=out"]):
            command = [os.environ["MARVIO_COMMAND"], *words]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return marvio.Recording(folder / "sim"), np.loadtxt(folder / "out/trajectory.tum")[:, 1:]

    def test_a_script_gives_the_commands_trajectory(self):
        for kind in ("pgm", "tracks"):
            recording, expected = self.simulate_and_run(f"format={kind}")
            odometry = marvio.Odometry(recording.calibration, recording.config)
            for stamp, row in zip(*recording.imu):
                odometry.add_imu(stamp, row[:3], row[3:])
            for stamp, frame in recording.frames():
                if kind == "tracks":
                    odometry.add_features(stamp, *frame)
                else:  # in another memory order, as after a transposition
                    odometry.add_images(stamp, [np.asfortranarray(image) for image in frame])
            for results in (odometry.take_results(), recording.run()):
                np.testing.assert_allclose(poses_of(results), expected, rtol=0, atol=1e-9)

    def test_fixes_give_a_geo_pose(self):
        recording, _ = self.simulate_and_run("format=tracks", "gnss_rate=10", "gnss_noise=0.05")
        geo = recording.run()[-1].geo
        truth = min(recording.groundtruth, key=lambda state: abs(state.stamp - geo.state.stamp))
        self.assertLess(np.linalg.norm(geo.state.position - truth.position), 0.2)
        self.assertEqual(geo.covariance.shape, (15, 15))

    def test_bad_input_raises(self):
        recording, _ = self.simulate_and_run("format=tracks", "cameras=1")
        odometry = marvio.Odometry(recording.calibration)
        with self.assertRaisesRegex(marvio.InputError, "window.size"):
            marvio.Config().set("window.sise", 5)
        with self.assertRaisesRegex(marvio.InputError, "no such folder"):
            marvio.Recording("nowhere")
        with self.assertRaisesRegex(ValueError, "grey"):
            odometry.add_images(0, [np.zeros((480, 752, 3), np.uint8)])
        for dtype in (np.uint16, np.float32):
            with self.assertRaises(TypeError):
                odometry.add_images(0, [np.zeros((480, 752), dtype)])
        with self.assertRaises(TypeError):
            odometry.add_imu(1.5, [0, 0, 0], [0, 0, 9.81])
        with self.assertRaisesRegex(ValueError, "not a number"):
            odometry.add_wheel_speed(0, np.nan)

    def test_options_take_pythons_values(self):
        config = marvio.Config("euroc_mono", ["window.size=7"])
        config.set("map.enabled", True)
        self.assertRegex(config.to_yaml(), r"(?s)  size: 7.*map:\n  enabled: true")

    def test_the_stubs_name_what_the_module_has(self):
        def public(names):
            return {name for name in names if not name.startswith("_")} - {"name", "value"}

        body = ast.parse(STUBS.read_text()).body
        classes = {node.name: node.body for node in body if isinstance(node, ast.ClassDef)}
        self.assertEqual(set(classes), public(vars(marvio)))
        for name, members in classes.items():
            stubbed = [member.name for member in members if hasattr(member, "name")]
            stubbed += [member.target.id for member in members if hasattr(member, "target")]
            self.assertEqual(public(stubbed), public(vars(getattr(marvio, name))), name)


if __name__ == "__main__":
    unittest.main()
