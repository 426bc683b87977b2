"""Only the name that the launcher looks for."""


class DetectorFactory:
    seed = None
