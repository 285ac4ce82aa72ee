# EuRoC with one camera. A config holds only what it changes; `marvio config` lists the rest.
cameras: mono
