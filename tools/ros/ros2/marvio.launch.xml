<launch>
  <!-- calibration is a file, or several with commas between them. -->
  <arg name="calibration"/>
  <arg name="config" default=""/>
  <arg name="max_waiting_frames" default="4"/>
  <arg name="imu" default="/imu0"/>
  <arg name="cam0" default="/cam0/image_raw"/>
  <arg name="cam1" default="/cam1/image_raw"/>
  <arg name="fix" default="/fix"/>
  <arg name="wheel_odometry" default="/wheel_odometry"/>
  <arg name="rviz" default="false"/>

  <node pkg="marvio" exec="marvio_node" name="marvio" output="screen">
    <param name="calibration" value="[$(var calibration)]"/>
    <param name="config" type="str" value="$(var config)"/>
    <param name="max_waiting_frames" value="$(var max_waiting_frames)"/>
    <remap from="imu" to="$(var imu)"/>
    <remap from="cam0/image_raw" to="$(var cam0)"/>
    <remap from="cam1/image_raw" to="$(var cam1)"/>
    <remap from="fix" to="$(var fix)"/>
    <remap from="wheel_odometry" to="$(var wheel_odometry)"/>
  </node>
  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" args="-d $(find-pkg-share marvio)/marvio.rviz"/>
</launch>
