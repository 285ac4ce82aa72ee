# EuRoC with both cameras. A config holds only what it changes; `marvio config` lists the rest.
cameras: stereo
