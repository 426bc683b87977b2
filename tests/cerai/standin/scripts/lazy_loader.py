"""Only the name that the launcher looks for."""


class LazyLoader:
    def create_mapp(self):
        raise NotImplementedError
