def plain(rows, day=None):
    pass
