# EuRoC with loops closed, in stereo unless cameras=mono is given. See docs/map.md.
map:
  enabled: true
