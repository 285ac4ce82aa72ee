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

  <node pkg="marvio" type="marvio_node" name="marvio" output="screen">
    <rosparam param="calibration" subst_value="true">[$(arg calibration)]</rosparam>
    <param name="config" type="str" value="$(arg config)"/>
    <param name="max_waiting_frames" value="$(arg max_waiting_frames)"/>
    <remap from="imu" to="$(arg imu)"/>
    <remap from="cam0/image_raw" to="$(arg cam0)"/>
    <remap from="cam1/image_raw" to="$(arg cam1)"/>
    <remap from="fix" to="$(arg fix)"/>
    <remap from="wheel_odometry" to="$(arg wheel_odometry)"/>
  </node>
  <node if="$(arg rviz)" pkg="rviz" type="rviz" name="rviz" args="-d $(find marvio)/marvio.rviz"/>
</launch>
