"""Plays a bag to the ROS 1 node, under a master of its own on the loopback interface.

MARVIO_COMMAND is the command's path, and MARVIO_BUILD the folder to install from.
"""

import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
import rosbag
import rospy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from sensor_msgs.msg import Image, Imu, PointCloud2
from tf2_msgs.msg import TFMessage

TOPICS = {
    "/marvio/odometry": Odometry,
    "/marvio/odometry_imu_rate": Odometry,
    "/marvio/path": PathMessage,
    "/marvio/points": PointCloud2,
    "/tf": TFMessage,
    "/diagnostics": DiagnosticArray,
}


def rows_of(table):
    return [line.split(",") for line in table.read_text().splitlines()[1:]]


def write_bag(sensors, file):
    def write(topic, stamp, message):
        message.header.stamp = rospy.Time(0, int(stamp))
        bag.write(topic, message, message.header.stamp)

    with rosbag.Bag(file, "w") as bag:
        for stamp, *values in rows_of(sensors / "imu0/data.csv"):
            imu = Imu()
            gyro, accel = imu.angular_velocity, imu.linear_acceleration
            gyro.x, gyro.y, gyro.z, accel.x, accel.y, accel.z = map(float, values)
            write("/imu0", stamp, imu)
        for camera in ("cam0", "cam1"):
            for stamp, name in rows_of(sensors / camera / "data.csv"):
                pixels = (sensors / camera / "data" / name).read_bytes()[-752 * 480 :]
                image = Image(height=480, width=752, encoding="mono8", step=752, data=pixels)
                write(f"/{camera}/image_raw", stamp, image)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)


class NodeTest(unittest.TestCase):
    def call(self, *words):
        subprocess.run(words, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def launch(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.call("cmake", "--install", os.environ["MARVIO_BUILD"], "--prefix", "prefix")
        prefix = self.folder / "prefix"
        (prefix / ".catkin").touch()
        os.environ.update(
            ROS_MASTER_URI=f"http://127.0.0.1:{port}",
            ROS_IP="127.0.0.1",
            ROS_HOME=str(self.folder),
            CMAKE_PREFIX_PATH=str(prefix),
            ROS_PACKAGE_PATH=f"{prefix}/share/marvio:/usr/share",
        )
        files = ",".join(map(str, sorted(self.folder.glob("sim/mav0/[ci]*/sensor.yaml"))))
        words = ["roslaunch", "-p", str(port), "marvio", "marvio.launch", f"calibration:={files}"]
        # On a busy machine no frame may be dropped, or the trajectory would differ.
        launch = subprocess.Popen([*words, "max_waiting_frames:=1000"])
        self.addCleanup(launch.wait)
        self.addCleanup(launch.terminate)

    def test_a_played_bag_gives_the_commands_trajectory(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.call(os.environ["MARVIO_COMMAND"], "simulate", "sim", "duration=5", "format=pgm")
        self.call(os.environ["MARVIO_COMMAND"], "run", "sim", "--output=out")
        expected = np.loadtxt(self.folder / "out/trajectory.tum")
        write_bag(self.folder / "sim/mav0", self.folder / "sim.bag")

        self.launch()
        rospy.init_node("listener", disable_signals=True)
        self.addCleanup(rospy.signal_shutdown, "done")
        heard = {topic: [] for topic in TOPICS}
        listeners = [rospy.Subscriber(each, TOPICS[each], heard[each].append) for each in TOPICS]
        wait_for(lambda: all(listener.get_num_connections() for listener in listeners))
        self.call("rosbag", "play", "--quiet", "--wait-for-subscribers", "--delay=1", "sim.bag")
        wait_for(lambda: len(heard["/marvio/odometry"]) >= len(expected))

        poses = [message.pose.pose.position for message in heard["/marvio/odometry"]]
        np.testing.assert_allclose([[p.x, p.y, p.z] for p in poses], expected[:, 1:4], atol=1e-8)
        stamps = [message.header.stamp.to_sec() for message in heard["/marvio/odometry"]]
        np.testing.assert_allclose(stamps, expected[:, 0], rtol=0, atol=1e-6)
        self.assertTrue(all(heard.values()), [topic for topic in heard if not heard[topic]])
        transform = heard["/tf"][-1].transforms[0]
        frames = (transform.header.frame_id, transform.child_frame_id)
        self.assertEqual(frames, ("odom", "base_link"))
        self.assertGreater(heard["/marvio/points"][-1].width, 0)


if __name__ == "__main__":
    unittest.main()
